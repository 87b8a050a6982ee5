#pragma once

#include <array>
#include <functional>

#include "gpusim/layout/cute.h"
#include "gpusim/layout/swizzle.h"
#include "sim/tools/banks/question.h"

namespace gpusim::banks {

/// A row and a column, or how many there are of each.
using Cell = std::array<std::int64_t, 2>;
inline constexpr std::array<const char*, 2> kAxisNames{"row", "column"};

/// A matrix in shared memory. Its lines are its rows, or its columns if those are contiguous.
struct Tile {
  Cell shape{};
  unsigned element_bytes = 0;
  unsigned along = 1;                        ///< The coordinate that counts along a line.
  std::function<std::int64_t(Cell)> offset;  ///< In elements.

  unsigned across() const { return 1 - along; }
  std::int64_t line_bytes() const { return shape[along] * element_bytes; }

  /// Line after line, with `padding` elements between them.
  CuteLayout in_lines(std::int64_t padding = 0) const;
  /// As tensor copies write it: in boxes as wide as the swizzle, which must divide a line.
  CuteLayout in_boxes(Swizzle mode) const;
  Tile laid_out(const CuteLayout& layout) const;
};

/// The swizzle of a TMA mode, on byte addresses.
constexpr XorSwizzle xor_swizzle_of(Swizzle mode) { return {static_cast<int>(mode), 4, 3}; }

/// The same swizzle on offsets in elements.
constexpr XorSwizzle on_elements(XorSwizzle on_bytes, unsigned element_bytes) {
  on_bytes.base -= std::countr_zero(element_bytes);
  return on_bytes;
}

/// Elements take `default_bytes` unless the question tells. Throws InputError.
Tile read_tile(const Question& question, unsigned default_bytes);

}  // namespace gpusim::banks
