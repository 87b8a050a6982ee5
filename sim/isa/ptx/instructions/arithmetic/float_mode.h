// What the floating-point instructions share: their modifiers, and the GPU's rules for NaNs.
#pragma once

#include <bit>
#include <cmath>

#include "sim/core/numeric/float_format.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/ptx/instructions/arithmetic/lanewise.h"
#include "sim/isa/ptx/instructions/float_formats.h"

namespace gpusim::ptx::arithmetic {

using numeric::FloatFormat;
using numeric::Rounding;

/// From .rn, .rzi and the like; to nearest even if there is none.
Rounding rounding_of(const Decoder& in);

struct FloatMode {
  explicit FloatMode(const Decoder& in);

  U64 input(U64 bits) const { return flush ? format.flushed(bits) : bits; }
  /// Applies .ftz, .sat and .relu to a rounded result.
  U64 output(U64 bits) const;
  /// The output for `round_to(format)`. With .ftz the GPU rounds as if the exponent had no lower
  /// limit, so a result that only a subnormal's coarser rounding lifts to a normal one is flushed.
  template <class RoundTo>
  U64 rounded(RoundTo round_to) const {
    const U64 bits = round_to(format);
    if (!flush || format.magnitude(bits) != format.min_normal()) return output(bits);
    const FloatFormat unlimited{static_cast<std::uint8_t>(format.exponent_bits + 1),
                                format.fraction_bits};
    const bool tiny = numeric::widen(unlimited, unlimited.magnitude(round_to(unlimited))) <
                      numeric::widen(format, format.min_normal());
    return output(tiny ? bits & format.sign_bit() : bits);
  }

  FloatFormat format;
  Rounding rounding;
  bool packed;
  bool flush;
  bool saturate;
  bool relu;
};

/// `kFunction(mode, bits...)` on a value of up to 32 bits, or on both halves of a packed one.
template <auto kFunction, class Mode, class... Bits>
U32 on_elements(const Mode& mode, Bits... bits) {
  if (mode.format.width() == 32) return kFunction(mode, bits...);
  const U32 low = kFunction(mode, (bits & 0xFFFF)...);
  return mode.packed ? low | kFunction(mode, (bits >> 16)...) << 16 : low;
}

/// Below 64 bits, every NaN that arithmetic gives is all ones but the sign.
inline float canonical(float value) {
  return std::bit_cast<float>(
      numeric::blend(value != value, 0x7FFFFFFF, std::bit_cast<U32>(value)));
}

inline float flushed_if(bool tiny, float value) {
  const auto bits = std::bit_cast<U32>(value);
  return std::bit_cast<float>(numeric::blend(tiny, bits & 0x80000000, bits));
}

inline float flushed(float value) {
  return flushed_if((std::bit_cast<U32>(value) & 0x7F800000) == 0, value);
}

/// `value` rounded to a whole number, in a way that vectorises.
template <Rounding kRounding>
float whole(float value) {
  if constexpr (kRounding == Rounding::kTowardZero) {
    return std::copysign(whole<Rounding::kDown>(std::fabs(value)), value);
  }
  const float nearest = std::nearbyint(value);
  if constexpr (kRounding == Rounding::kNearestEven) return nearest;
  const float step = kRounding == Rounding::kUp ? numeric::blend_reals(nearest < value, 1.0F, 0)
                                                : numeric::blend_reals(nearest > value, -1.0F, 0);
  return std::copysign(nearest + step, value);
}

/// An f64 NaN operand is passed on with this bit set.
inline constexpr U64 kQuietBit = U64{1} << 51;
/// The f64 result of an invalid operation, such as 0 / 0.
inline constexpr U64 kInvalidF64 = 0xFFF8000000000000;

}  // namespace gpusim::ptx::arithmetic
