// Places in a trace, for errors to point at.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "gpusim/error.h"
#include "gpusim/trace.h"

namespace gpusim {

/// `Key(source)["launch"][0]["args"]` stands for launch[0].args.
class Key {
 public:
  explicit Key(const TraceSource& source, std::string path = "")
      : source_(&source), path_(std::move(path)) {}

  Key operator[](std::string_view name) const;
  Key operator[](std::size_t index) const;
  const std::string& path() const { return path_; }

  /// Each throws "FILE:LINE: KEY: CAUSE".
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void unsupported(const std::string& cause) const;

  /// Runs `action`, and blames this key for an InputError that has no line of its own.
  template <class Action>
  decltype(auto) blame(Action action) const {
    try {
      return action();
    } catch (const InputError& error) {
      if (error.line() > 0) throw;
      fail(error.what());
    }
  }

 private:
  /// Of this key, or else of the nearest one around it.
  int line() const;
  std::string explain(const std::string& cause) const;

  const TraceSource* source_;
  std::string path_;
};

inline Key key_of(const Trace& trace, const Buffer& buffer) {
  return Key(trace.source)["buffers"][buffer.name];
}
inline Key key_of(const Trace& trace, const TensorMap& map) {
  return Key(trace.source)["tensor_maps"][map.name];
}
/// `launch` must be one of `trace.launches`.
inline Key key_of(const Trace& trace, const Launch& launch) {
  return Key(trace.source)["launch"][&launch - trace.launches.data()];
}

}  // namespace gpusim
