// The element types of tensor maps.
#pragma once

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

}  // namespace gpusim::tensor_map
