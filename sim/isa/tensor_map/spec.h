// What the driver derives from its arguments, both to judge them and to encode them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/element.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::tensor_map {

inline std::uint32_t element_stride(const TensorMapSpec& spec, std::size_t dim) {
  return spec.element_strides.empty() ? 1 : spec.element_strides[dim];
}

inline std::uint32_t pixel_count(const Im2colSpec& im2col) {
  return im2col.wide == Im2colWide::kW128 ? kW128Pixels : im2col.pixels;
}

/// The driver's idea of a box's size. It rounds down where the hardware rounds up, applies
/// element_strides[0] where the hardware does not, and knows nothing of interleave.
inline std::uint64_t nominal_box_bytes(const TensorMapSpec& spec) {
  std::uint64_t bits = element_of(spec.dtype).shared_bits();
  if (spec.im2col) return bits * spec.im2col->channels * pixel_count(*spec.im2col) / 8;
  for (std::size_t dim = 0; dim < spec.box.size(); ++dim) {
    bits *= spec.box[dim] / element_stride(spec, dim);
  }
  return bits / 8;
}

}  // namespace gpusim::tensor_map
