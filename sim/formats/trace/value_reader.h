#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "gpusim/trace.h"
#include "sim/formats/trace/key.h"
#include "sim/formats/trace/npy.h"

namespace gpusim {

/// Reads a validated buffer's `init` or `expect` piece by piece, so that it is never held whole.
class ValueReader {
 public:
  /// Fails at `key` if the values are in a file that does not suit `buffer`.
  ValueReader(const Values& values, const Buffer& buffer, Key key);

  /// Fills `piece` with the next elements.
  void read(std::span<std::byte> piece);

 private:
  const Values& values_;
  DType dtype_;
  Key key_;
  std::optional<NpyReader> file_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace gpusim
