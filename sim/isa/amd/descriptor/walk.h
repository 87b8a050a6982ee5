// The rows that a tensor descriptor moves, in order. Descriptors here are valid.
#pragma once

#include <cstdint>
#include <functional>

#include "gpusim/layout/amd.h"
#include "gpusim/tensor_descriptor.h"

namespace gpusim::amd {

/// In elements.
struct TileRow {
  std::uint64_t packed = 0;  ///< From the tile's start in LDS, before padding.
  std::uint64_t global = 0;  ///< From the tile's start in memory.
  std::uint64_t inside = 0;  ///< How many of its first elements lie within the tensor.
};

/// Stops early once `visit` returns false.
void walk_rows(const TensorDescriptor& descriptor, const std::function<bool(TileRow)>& visit);

/// Whether a repeat after the first meets the tensor's edge, given that the bounds stay in place.
bool iteration_meets_bounds(const TensorDescriptor& descriptor);

/// In bytes.
Padding padding_of(const TensorDescriptor& descriptor);

}  // namespace gpusim::amd
