#include "sim/isa/tensor_map/element.h"

#include "sim/core/base/bytes.h"
#include "sim/core/numeric/float_format.h"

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

void round_to_tf32(std::byte* to, const std::byte* from, std::size_t bytes) {
  using numeric::kTf32Shift;
  constexpr std::uint32_t kDropped = (1U << kTf32Shift) - 1;
  constexpr std::uint32_t kNan = numeric::kTf32.nan() << kTf32Shift;
  for (std::size_t at = 0; at < bytes; at += sizeof(float)) {
    const auto bits = load_as<std::uint32_t>(from + at);
    const std::uint32_t nearest_even = (bits + kDropped / 2 + (bits >> kTf32Shift & 1)) & ~kDropped;
    store_as(to + at, numeric::kF32.is_nan(bits) ? kNan : nearest_even);
  }
}

std::array<std::byte, kSwizzleChunkBytes> fill_pattern(OobFill fill) {
  constexpr std::uint16_t kNanInEveryWidth = 0x7FF7;
  std::array<std::byte, kSwizzleChunkBytes> pattern{};
  for (std::size_t at = 0; fill == OobFill::kNan && at < pattern.size(); at += 2) {
    store_as(&pattern[at], kNanInEveryWidth);
  }
  return pattern;
}

}  // namespace gpusim::tensor_map
