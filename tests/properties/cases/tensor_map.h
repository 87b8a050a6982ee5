// Legal tensor maps of a few kilobytes, and edits that turn one into another.
#pragma once

#include <cstddef>
#include <vector>

#include "gpusim/tensor_map.h"
#include "ref/tensor_map.h"
#include "tests/properties/cases/dice.h"

namespace gpusim::cases {

/// A map that is to be stored through has no overlapping rows, and its corners are inside.
ref::TensorMap random_tensor_map(Dice& dice, bool im2col, bool stored_through);
/// The global memory that holds the tensor, with its last row in whole 16-byte chunks.
std::size_t extent_bytes(const ref::TensorMap& map);
TensorMapSpec to_spec(const ref::TensorMap& map);

/// Edits that make one tiled map into another. Some values have bits that their field drops.
std::vector<ref::MapEdit> edits_between(Dice& dice, const ref::TensorMap& from,
                                        const ref::TensorMap& to);

}  // namespace gpusim::cases
