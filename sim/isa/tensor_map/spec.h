// What the driver derives from its arguments, both to judge them and to encode them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/element.h"

namespace gpusim::tensor_map {

inline std::uint32_t element_stride(const TensorMapSpec& spec, std::size_t dim) {
  return spec.element_strides.empty() ? 1 : spec.element_strides[dim];
}

/// The driver's idea of a box's size. It rounds down where the hardware rounds up, applies
/// element_strides[0] where the hardware does not, and knows nothing of interleave.
inline std::uint64_t nominal_box_bytes(const TensorMapSpec& spec) {
  std::uint64_t bytes = element_of(spec.dtype).bytes;
  if (spec.im2col) return bytes * spec.im2col->channels * spec.im2col->pixels;
  for (std::size_t dim = 0; dim < spec.box.size(); ++dim) {
    bytes *= spec.box[dim] / element_stride(spec, dim);
  }
  return bytes;
}

}  // namespace gpusim::tensor_map
