// The element types of tensor maps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gpusim/tensor_map.h"

namespace gpusim::tensor_map {

struct Element {
  std::string_view name;  ///< As a trace spells it.
  std::uint32_t bytes;
  bool is_float;
};

const Element& element_of(TensorType type);

constexpr bool is_tf32(TensorType type) {
  return type == TensorType::kTf32 || type == TensorType::kTf32Ftz;
}

/// Copies f32 values as a load through a tf32 map does.
void round_to_tf32(std::byte* to, const std::byte* from, std::size_t bytes);

/// What a load writes, over and over, in place of elements outside the tensor.
std::array<std::byte, kSwizzleChunkBytes> fill_pattern(OobFill fill);

}  // namespace gpusim::tensor_map
