// What cuTensorMapEncodeTiled and cuTensorMapEncodeIm2col write.
#pragma once

#include <array>
#include <cstddef>

#include "gpusim/tensor_map.h"

namespace gpusim::tensor_map {

using MapBytes = std::array<std::byte, 128>;

/// `spec` must have passed validate_tensor_map().
MapBytes encode(const TensorMapSpec& spec);

}  // namespace gpusim::tensor_map
