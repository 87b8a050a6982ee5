// Legal tensor maps and coordinates, for copies that fit a few kilobytes.
#pragma once

#include <cstddef>
#include <optional>

#include "gpusim/tensor_map.h"
#include "hwcheck/fuzz/dice.h"
#include "ref/tensor_copy.h"

namespace gpusim::hwcheck {

/// What an instruction asks of its map.
struct TensorUse {
  unsigned rank = 1;
  bool im2col = false;
  bool stores = false;  ///< Then no rows overlap, and no coordinate or corner is negative.
  std::optional<ref::Op> reduction;
  std::size_t room = 0;                  ///< The most bytes for the tensor, and for the tile.
  const ref::TensorMap* like = nullptr;  ///< Fixes the type, interleave, swizzle and fill.
  bool on_blackwell = false;  ///< The map may have a packed type, or a swizzle with large atoms.
  bool four_rows = false;     ///< gather4 or scatter4.
  ref::Wide wide = ref::Wide::kNo;
};

ref::TensorMap random_map(Dice& dice, const TensorUse& use);
ref::TensorCopy random_copy(Dice& dice, const TensorUse& use);
/// The global memory that holds the tensor, with its last row in whole 16-byte chunks.
std::size_t extent_bytes(const ref::TensorMap& map);
/// As tensormap.replace numbers it.
unsigned atomicity_of(const ref::TensorMap& map);
TensorMapSpec to_spec(const ref::TensorMap& map);

}  // namespace gpusim::hwcheck
