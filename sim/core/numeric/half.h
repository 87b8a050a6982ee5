// The everyday conversions between float and the narrow formats. They give what widen() and
// narrow() give, but without a branch, so that a loop over them vectorises.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace gpusim::numeric {

/// `condition ? chosen : otherwise`. Compilers turn that into a branch around float arithmetic.
constexpr std::uint32_t blend(bool condition, std::uint32_t chosen, std::uint32_t otherwise) {
  const std::uint32_t mask = 0U - static_cast<std::uint32_t>(condition);
  return (chosen & mask) | (otherwise & ~mask);
}

constexpr std::uint64_t blend_wide(bool condition, std::uint64_t chosen, std::uint64_t otherwise) {
  const std::uint64_t mask = 0 - static_cast<std::uint64_t>(condition);
  return (chosen & mask) | (otherwise & ~mask);
}

/// The same for float and double.
template <std::floating_point Real>
constexpr Real blend_reals(bool condition, Real chosen, std::type_identity_t<Real> otherwise) {
  if constexpr (sizeof(Real) == 8) {
    return std::bit_cast<Real>(blend_wide(condition, std::bit_cast<std::uint64_t>(chosen),
                                          std::bit_cast<std::uint64_t>(otherwise)));
  } else {
    return std::bit_cast<Real>(blend(condition, std::bit_cast<std::uint32_t>(chosen),
                                     std::bit_cast<std::uint32_t>(otherwise)));
  }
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

/// To an 8-bit format whose largest finite value is `kLargest`. Rounds to nearest even, and
/// saturates. Every NaN becomes 0x7F.
template <unsigned kFractionBits, unsigned kLargest>
constexpr std::uint32_t fp8_from_float(float value) {
  constexpr unsigned kDropped = 23 - kFractionBits;
  constexpr std::int32_t kRebias = (128 - (1 << (6 - kFractionBits))) << 23;
  constexpr std::int32_t kMinNormal = kRebias + (1 << 23);
  constexpr std::uint32_t kRounder = kMinNormal + (kDropped << 23);  // As 0.5 is above.
  constexpr auto kLimit = std::bit_cast<std::int32_t>(float{kLargest});
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto given = static_cast<std::int32_t>(bits & 0x7FFFFFFF);
  const std::int32_t magnitude = given < kLimit ? given : kLimit;
  const std::uint32_t normal =
      (magnitude - kRebias + (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) +
                                                               std::bit_cast<float>(kRounder)) -
                                  kRounder;
  return blend(given > 0x7F800000, 0x7F,
               (bits >> 24 & 0x80) | blend(magnitude < kMinNormal, subnormal, normal));
}
inline constexpr auto kE4m3FromFloat = fp8_from_float<3, 448>;
inline constexpr auto kE5m2FromFloat = fp8_from_float<2, 57344>;

/// These take the lowest byte. Every NaN becomes 0x7FFF.
constexpr std::uint32_t f16_from_e5m2(std::uint32_t bits) {
  return blend((bits & 0x7F) > 0x7C, 0x7FFF, (bits & 0xFF) << 8);
}
constexpr std::uint32_t f16_from_e4m3(std::uint32_t bits) {
  const auto magnitude = static_cast<std::int32_t>(bits & 0x7F);
  const std::uint32_t normal = (magnitude << 7) + ((15 - 7) << 10);
  const std::uint32_t subnormal =
      (std::bit_cast<std::uint32_t>(static_cast<float>(magnitude)) >> 13) - ((127 + 9 - 15) << 10);
  const std::uint32_t widened = blend(magnitude >= 8, normal, blend(magnitude == 0, 0, subnormal));
  return blend(magnitude == 0x7F, 0x7FFF, (bits & 0x80) << 8 | widened);
}

}  // namespace gpusim::numeric
