#include "sim/core/numeric/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpusim::numeric {
namespace {

constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;

/// `dropped` is the part of a last place that did not fit, in units of 2^-64.
bool rounds_away(Rounding rounding, bool negative, bool odd, std::uint64_t dropped) {
  switch (rounding) {
    case Rounding::kNearestEven:
      return dropped > kHalf || (dropped == kHalf && odd);
    case Rounding::kNearestAway:
      return dropped >= kHalf;
    case Rounding::kDown:
      return negative && dropped != 0;
    case Rounding::kUp:
      return !negative && dropped != 0;
    case Rounding::kTowardZero:
      break;
  }
  return false;
}

/// The magnitude of `value`, rounded to a whole number of units of 2^`place`.
std::uint64_t round_to_place(Unpacked value, int place, Rounding rounding) {
  const int shift = place - value.exponent;
  if (shift <= 0) return value.significand << -shift;
  const std::uint64_t kept = shift < 64 ? value.significand >> shift : 0;
  const std::uint64_t dropped = shift <= 64 ? value.significand << (64 - shift) : 1;
  return kept + (rounds_away(rounding, value.negative, (kept & 1) != 0, dropped) ? 1 : 0);
}

std::uint64_t beyond_range(FloatFormat format, bool negative, bool stays_finite) {
  return (negative ? format.sign_bit() : 0) |
         (format.max_finite() + (stays_finite || !format.has_nan ? 0 : 1));
}

}  // namespace

std::uint64_t pack(FloatFormat format, Unpacked value, Rounding rounding, Overflow overflow) {
  const std::uint64_t sign = value.negative ? format.sign_bit() : 0;
  if (value.significand == 0) return sign;

  const int leading = value.exponent + static_cast<int>(std::bit_width(value.significand)) - 1;
  const int binade = std::max(leading, format.min_exponent());
  if (binade <= format.bias() + 1) {
    // The leading one, and any carry out of the fraction, count up the exponent field.
    const std::uint64_t magnitude = (binade - format.min_exponent()) * format.min_normal() +
                                    round_to_place(value, binade - format.fraction_bits, rounding);
    if (magnitude <= format.max_finite()) return sign | magnitude;
  }
  return beyond_range(
      format, value.negative,
      overflow == Overflow::kSaturate || !rounds_away(rounding, value.negative, true, kHalf));
}

double widen(FloatFormat format, std::uint64_t bits) {
  if (format == kF64) return std::bit_cast<double>(bits);
  if (!format.is_finite(bits)) {
    const std::uint64_t fraction = bits & (format.min_normal() - 1);
    return std::bit_cast<double>((format.is_negative(bits) ? kF64.sign_bit() : 0) |
                                 kF64.infinity() |
                                 fraction << (kF64.fraction_bits - format.fraction_bits));
  }
  const Unpacked value = unpack(format, bits);
  const auto scale = std::bit_cast<double>(kF64.one() + value.exponent * kF64.min_normal());
  return static_cast<double>(value.significand) * (value.negative ? -scale : scale);
}

std::uint64_t narrow(FloatFormat format, double value, Rounding rounding, Overflow overflow) {
  if (std::isnan(value)) return format.nan();
  if (std::isinf(value)) return beyond_range(format, value < 0, overflow == Overflow::kSaturate);
  return pack(format, unpack(kF64, std::bit_cast<std::uint64_t>(value)), rounding, overflow);
}

}  // namespace gpusim::numeric
