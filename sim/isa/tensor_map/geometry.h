// Which bytes of a tensor go with which bytes of the tile in shared memory.
//
// A load of a 2 x 8 box of f32 at (4, 0) from a tensor of 3 rows of 10, at 0x1000 with rows 48
// bytes apart, into shared address 0x400:
//
//   tile +0   24 bytes from 0x1010     tile +24   8 bytes of fill
//   tile +32  24 bytes from 0x1040     tile +56   8 bytes of fill
#pragma once

#include <cstdint>
#include <vector>

#include "sim/isa/tensor_map/copy.h"

namespace gpusim::tensor_map {

/// Bytes that lie together both in the tensor and in the tile. Of a padded type, those of one chunk
/// of the tile, counted as in the tensor.
struct Run {
  std::uint64_t global = 0;  ///< Their address, unless they are fill.
  std::uint32_t offset = 0;  ///< From the tile's start.
  std::uint32_t bytes = 0;
  /// Byte i in the tensor is byte `i ^ twist` in the tile. Only a whole swizzle span is twisted.
  std::uint8_t twist = 0;
  bool fill = false;  ///< They are outside the tensor. A store has no such runs.
};

/// How much shared memory the box spreads over. `copy` must have passed check_copy().
std::uint64_t tile_bytes(const Map& map, const Copy& copy);

/// Appends the runs of a copy that has passed check_copy(), in the tile's order. The tile starts at
/// the shared address `tile`, and tile_bytes() must be at most kMaxBoxBytes.
void plan_copy(const Map& map, const Copy& copy, std::uint32_t tile, std::vector<Run>& runs);

}  // namespace gpusim::tensor_map
