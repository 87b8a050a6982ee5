// The everyday conversions between float and the narrow formats. They give what widen() and
// narrow() give, but without a branch, so that a loop over them vectorises.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "sim/core/numeric/float_format.h"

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

/// What to take from a float's bits to give it the exponent field of `format`.
constexpr std::int32_t rebias_to(FloatFormat format) { return (kF32.bias() - format.bias()) << 23; }

/// The bits of the float that is the largest finite value of `format`.
constexpr std::int32_t largest_as_float(FloatFormat format) {
  return static_cast<std::int32_t>(format.max_finite() << (23 - format.fraction_bits)) +
         rebias_to(format);
}

/// To a format of up to 8 bits. Rounds to nearest even, and saturates. Every NaN becomes nan().
template <const FloatFormat& kFormat>
constexpr std::uint32_t small_from_float(float value) {
  constexpr unsigned kDropped = 23 - kFormat.fraction_bits;
  constexpr std::int32_t kRebias = rebias_to(kFormat);
  constexpr std::int32_t kMinNormal = kRebias + (1 << 23);
  constexpr std::uint32_t kRounder = kMinNormal + (kDropped << 23);  // As 0.5 is above.
  constexpr std::int32_t kLimit = largest_as_float(kFormat);
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto given = static_cast<std::int32_t>(bits & 0x7FFFFFFF);
  const auto magnitude = static_cast<std::int32_t>(blend(given < kLimit, given, kLimit));
  const std::uint32_t normal =
      (magnitude - kRebias + (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) +
                                                               std::bit_cast<float>(kRounder)) -
                                  kRounder;
  const std::uint32_t sign = bits >> 31 << (kFormat.width() - 1);
  return blend(given > 0x7F800000, kFormat.nan(),
               sign | blend(magnitude < kMinNormal, subnormal, normal));
}
inline constexpr auto kE4m3FromFloat = small_from_float<kE4m3>;
inline constexpr auto kE5m2FromFloat = small_from_float<kE5m2>;

/// These take the lowest bits. Every NaN becomes 0x7FFF.
constexpr std::uint32_t f16_from_e5m2(std::uint32_t bits) {
  return blend((bits & 0x7F) > 0x7C, 0x7FFF, (bits & 0xFF) << 8);
}
/// For the formats with no infinity, all of whose values are normal as f16.
template <const FloatFormat& kFormat>
constexpr std::uint32_t f16_from_small(std::uint32_t bits) {
  constexpr std::uint32_t kSign = kFormat.sign_bit();
  constexpr std::int32_t kLargest = kFormat.max_finite();
  constexpr std::int32_t kMinNormal = kFormat.min_normal();
  constexpr int kLastPlace = kFormat.min_exponent() - kFormat.fraction_bits;
  const auto magnitude = static_cast<std::int32_t>(bits & (kSign - 1));
  const std::uint32_t normal =
      (magnitude << (10 - kFormat.fraction_bits)) + ((15 - kFormat.bias()) << 10);
  const std::uint32_t subnormal =
      (std::bit_cast<std::uint32_t>(static_cast<float>(magnitude)) >> 13) -
      ((127 - kLastPlace - 15) << 10);
  const std::uint32_t widened =
      blend(magnitude >= kMinNormal, normal, blend(magnitude == 0, 0, subnormal));
  return blend(magnitude > kLargest, 0x7FFF, (bits & kSign) << (16 - kFormat.width()) | widened);
}
constexpr std::uint32_t f16_from_e4m3(std::uint32_t bits) { return f16_from_small<kE4m3>(bits); }

}  // namespace gpusim::numeric
