// What cuTensorMapEncodeTiled and its kin write.
#pragma once

#include <array>
#include <cstddef>

#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::tensor_map {

using MapBytes = std::array<std::byte, kMapBytes>;

/// `spec` must have passed validate_tensor_map().
MapBytes encode(const TensorMapSpec& spec);

}  // namespace gpusim::tensor_map
