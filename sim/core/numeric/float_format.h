// Binary floating-point formats, and conversions that ignore the host's rounding mode.
//
// e4m3 has 3 fraction bits and a bias of 7, so between 16 and 32 its values are 2 apart:
//
//   narrow(kE4m3, 19.0) == 0b0'1011'010                         // 20: the tie goes to even
//   narrow(kE4m3, 19.0, Rounding::kTowardZero) == 0b0'1011'001  // 18
//   widen(kE4m3, 0b0'1011'001) == 18.0
#pragma once

#include <cstdint>

namespace gpusim::numeric {

enum class Rounding : std::uint8_t { kNearestEven, kNearestAway, kTowardZero, kDown, kUp };

/// What becomes of an infinity, and of a value that rounds past the largest finite one.
enum class Overflow : std::uint8_t {
  kIeee,      ///< As IEEE 754 says, with NaN standing in where the format has no infinity.
  kSaturate,  ///< The largest finite value of that sign.
};

/// Sign, exponent and fraction, packed into the low bits of an integer.
struct FloatFormat {
  std::uint8_t exponent_bits = 0;
  std::uint8_t fraction_bits = 0;
  /// If not, the top exponent holds ordinary numbers, and only all ones is a NaN.
  bool has_infinity = true;
  /// If not, all ones is a number too: the largest, which nan() then stands for.
  bool has_nan = true;

  constexpr bool operator==(const FloatFormat&) const = default;

  constexpr unsigned width() const { return 1U + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int min_exponent() const { return 1 - bias(); }  ///< Of a normal number.

  constexpr std::uint64_t sign_bit() const { return std::uint64_t{1} << (width() - 1); }
  constexpr std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  constexpr std::uint64_t one() const { return bias() * min_normal(); }
  constexpr std::uint64_t infinity() const { return sign_bit() - min_normal(); }
  constexpr std::uint64_t nan() const { return sign_bit() - 1; }  ///< All ones but the sign.
  constexpr std::uint64_t max_finite() const {
    return has_infinity ? infinity() - 1 : nan() - (has_nan ? 1 : 0);
  }

  constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & (sign_bit() - 1); }
  constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign_bit()) != 0; }
  constexpr bool is_finite(std::uint64_t bits) const { return magnitude(bits) <= max_finite(); }
  constexpr bool is_nan(std::uint64_t bits) const {
    return magnitude(bits) > (has_infinity ? infinity() : max_finite());
  }
  /// `bits`, or the zero of its sign if it is subnormal.
  constexpr std::uint64_t flushed(std::uint64_t bits) const {
    return magnitude(bits) < min_normal() ? bits & sign_bit() : bits;
  }
};

inline constexpr FloatFormat kE2m1{2, 1, false, false};
inline constexpr FloatFormat kE2m3{2, 3, false, false};
inline constexpr FloatFormat kE3m2{3, 2, false, false};
inline constexpr FloatFormat kE4m3{4, 3, false};
inline constexpr FloatFormat kE5m2{5, 2};
inline constexpr FloatFormat kF16{5, 10};
inline constexpr FloatFormat kBf16{8, 7};
inline constexpr FloatFormat kTf32{8, 10};
inline constexpr FloatFormat kF32{8, 23};
inline constexpr FloatFormat kF64{11, 52};

/// In registers and memory, a tf32's 19 bits lie this far up a 32-bit word.
inline constexpr unsigned kTf32Shift = 13;

/// The number (-1)^negative * significand * 2^exponent.
struct Unpacked {
  bool negative = false;
  std::uint64_t significand = 0;
  int exponent = 0;
};

/// A finite value's parts. A normal number's significand includes its leading one.
constexpr Unpacked unpack(FloatFormat format, std::uint64_t bits) {
  const int field = static_cast<int>(format.magnitude(bits) >> format.fraction_bits);
  const std::uint64_t fraction = bits & (format.min_normal() - 1);
  return {format.is_negative(bits), field == 0 ? fraction : fraction | format.min_normal(),
          (field == 0 ? 1 : field) - format.bias() - format.fraction_bits};
}

/// Rounds `value` once. Whoever has dropped bits from it already must keep two more than the
/// format has, and set the lowest if any dropped bit was set.
std::uint64_t pack(FloatFormat format, Unpacked value, Rounding rounding = Rounding::kNearestEven,
                   Overflow overflow = Overflow::kIeee);

/// Exact, since a double holds every value of every format. A NaN keeps its sign and payload.
double widen(FloatFormat format, std::uint64_t bits);

/// Rounds a double, or a float, once. Every NaN becomes format.nan().
std::uint64_t narrow(FloatFormat format, double value, Rounding rounding = Rounding::kNearestEven,
                     Overflow overflow = Overflow::kIeee);

}  // namespace gpusim::numeric
