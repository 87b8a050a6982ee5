// Where a tensor copy (TMA) puts each element of its box, in tiled and in im2col mode.
//
// A tile is a list of rows. A row is what the box takes from dimension 0 at one position in the
// others, and those positions follow each other like an odometer's. A box of 64 x 8 f16 at (0, 16)
// with a 128B swizzle, into a tile at 0x400, has the tensor's (9, 19) as element 9 of row 3. That
// would be at 0x400 + 3 * 128 + 18 = 0x592, and the swizzle moves it to 0x5A2.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "gpusim/layout/swizzle.h"

namespace gpusim {

/// How far apart rows are before the swizzle. One that is shorter than its span leaves a gap.
constexpr std::uint32_t box_row_pitch(Swizzle swizzle, std::uint32_t row_bytes) {
  return std::max(row_bytes, swizzle_span(swizzle));
}

/// The shared address of a `byte` of a `row`, in a tile that starts at `tile` and is not
/// interleaved.
constexpr std::uint32_t box_address(Swizzle swizzle, std::uint32_t tile, std::uint32_t row_bytes,
                                    std::uint32_t row, std::uint32_t byte) {
  return swizzle_address(swizzle, tile + row * box_row_pitch(swizzle, row_bytes) + byte);
}

/// Coordinates in a tensor, innermost first.
using TensorPoint = std::array<std::int64_t, 5>;

/// The position in the tensor of each row in turn. A dimension that reaches its end starts again
/// and moves the next one on. One that nobody has set in motion stays where it is.
class BoxWalk {
 public:
  /// From the instruction's coordinates, with the map's element strides.
  constexpr BoxWalk(unsigned rank, const TensorPoint& start,
                    const TensorPoint& strides = {1, 1, 1, 1, 1})
      : rank_(rank), position_(start), begin_(start), end_(start), strides_(strides) {}

  /// Tiled mode: the box has this `extent` in `dim`, which is 1 or more.
  constexpr void tile(unsigned dim, std::int64_t extent) { end_[dim] = begin_[dim] + extent; }

  /// im2col mode: spatial dimension `dim`, of `size` pixels, goes through the bounding box with
  /// these corners, shifted by the instruction's `offset`. After the last come the next images.
  constexpr void slide(unsigned dim, std::int64_t size, std::int64_t lower, std::int64_t upper,
                       std::int64_t offset) {
    position_[dim] += offset;
    begin_[dim] = lower + offset;
    end_[dim] = size + upper + offset;
    end_[rank_ - 1] = INT64_MAX;
  }

  /// Of the current row's first element. What lies outside the tensor is filled, or not stored.
  constexpr const TensorPoint& position() const { return position_; }

  constexpr void advance() {
    for (unsigned dim = 0; dim < rank_; ++dim) {
      position_[dim] += strides_[dim];
      if (position_[dim] < end_[dim]) return;
      position_[dim] = begin_[dim];
    }
  }

 private:
  unsigned rank_;
  TensorPoint position_;
  TensorPoint begin_;
  TensorPoint end_;
  TensorPoint strides_;
};

}  // namespace gpusim
