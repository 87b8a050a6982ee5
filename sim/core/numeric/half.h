// The everyday conversions between float and the 16-bit formats. They give what widen() and
// narrow() give, but without a branch, so that a loop over them vectorises.
#pragma once

#include <bit>
#include <cstdint>

namespace gpusim::numeric {

/// `condition ? chosen : otherwise`. Compilers turn that into a branch around float arithmetic.
constexpr std::uint32_t blend(bool condition, std::uint32_t chosen, std::uint32_t otherwise) {
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(condition);
  return (chosen & mask) | (otherwise & ~mask);
}

constexpr float float_from_bf16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

constexpr float float_from_f16(std::uint16_t bits) {
  constexpr std::uint32_t kRebias = (127 - 15) << 23;
  const std::uint32_t wide = bits;
  const auto magnitude = static_cast<std::int32_t>(wide & 0x7FFF);
  const std::uint32_t normal = (magnitude << 13) + blend(magnitude >= 0x7C00, 2 * kRebias, kRebias);
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>((wide & 0x8000) << 16 | blend(magnitude < 0x400, subnormal, normal));
}

/// Rounds to nearest even. Every NaN becomes 0x7FFF.
constexpr std::uint16_t bf16_from_float(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  return static_cast<std::uint16_t>(blend((bits & 0x7FFFFFFF) > 0x7F800000, 0x7FFF, rounded));
}

/// Rounds to nearest even. Every NaN becomes 0x7FFF.
constexpr std::uint16_t f16_from_float(float value) {
  constexpr std::uint32_t kRebias = (127 - 15) << 23;
  constexpr std::int32_t kMinNormal = (127 - 14) << 23;
  constexpr std::int32_t kOverflow = (127 + 16) << 23;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto magnitude = static_cast<std::int32_t>(bits & 0x7FFFFFFF);
  const std::uint32_t normal = (magnitude - kRebias + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  // The last place of 0.5 is the smallest f16, so this sum does the rounding.
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) -
      std::bit_cast<std::uint32_t>(0.5F);
  const std::uint32_t rounded =
      blend(magnitude < kMinNormal, subnormal, blend(magnitude < kOverflow, normal, 0x7C00));
  return static_cast<std::uint16_t>(
      blend(magnitude > 0x7F800000, 0x7FFF, (bits >> 16 & 0x8000) | rounded));
}

}  // namespace gpusim::numeric
