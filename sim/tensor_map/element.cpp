#include "sim/tensor_map/element.h"

#include <array>

namespace gpusim::tensor_map {

const Element& element_of(TensorType type) {
  static constexpr std::array<Element, 13> kElements{{
      {"u8", 1, false},
      {"u16", 2, false},
      {"u32", 4, false},
      {"i32", 4, false},
      {"u64", 8, false},
      {"i64", 8, false},
      {"f16", 2, true},
      {"f32", 4, true},
      {"f64", 8, true},
      {"bf16", 2, true},
      {"f32_ftz", 4, true},
      {"tf32", 4, true},
      {"tf32_ftz", 4, true},
  }};
  return kElements.at(static_cast<std::size_t>(type));
}

}  // namespace gpusim::tensor_map
