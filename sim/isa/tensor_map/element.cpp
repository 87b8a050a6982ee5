#include "sim/isa/tensor_map/element.h"

#include <cstring>

#include "sim/core/base/bytes.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim::tensor_map {

const Element& element_of(TensorType type) {
  static constexpr std::array<Element, 16> kElements{{
      {"u8", 8},
      {"u16", 16},
      {"u32", 32},
      {"i32", 32},
      {"u64", 64},
      {"i64", 64},
      {"f16", 16, true},
      {"f32", 32, true},
      {"f64", 64, true},
      {"bf16", 16, true},
      {"f32_ftz", 32, true},
      {"tf32", 32, true},
      {"tf32_ftz", 32, true},
      {"b4x16", 4},
      {.name = "b4x16_p64", .bits = 4, .is_padded = true},
      {.name = "b6x16_p32", .bits = 6, .is_padded = true},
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

void pack_six_bits(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (; bytes != 0; bytes -= 3, to += 3, from += 4) {
    const auto four = load_as<std::uint32_t>(from);
    std::uint32_t packed = 0;
    for (unsigned i = 0; i < 4; ++i) packed |= (four >> 8 * i & 0x3F) << 6 * i;
    std::memcpy(to, &packed, 3);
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
