#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "gpusim/trace.h"
#include "sim/formats/trace/key.h"

namespace gpusim {

/// Finds a trace's buffers and tensor maps by name, of which there may be thousands.
class NameIndex {
 public:
  /// Those that `trace` has now, which must stay where they are.
  explicit NameIndex(const Trace& trace);

  bool is_map(const std::string& name) const { return maps_.contains(name); }
  bool contains(const std::string& name) const { return buffers_.contains(name) || is_map(name); }

  /// Each fails at `key` if there is no such thing in global memory.
  const Buffer& buffer(const std::string& name, const Key& key) const;
  void require_map(const std::string& name, const Key& key) const;
  void require_either(const std::string& name, const Key& key) const;

 private:
  void require_global(const std::string& name, const Key& key) const;

  const Trace& trace_;
  std::unordered_map<std::string_view, const Buffer*> buffers_;
  std::unordered_set<std::string_view> maps_;
};

}  // namespace gpusim
