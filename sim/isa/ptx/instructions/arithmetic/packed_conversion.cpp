// Blackwell's cvt: to and from 4- and 6-bit floats and ue8m0 scales, and stochastic rounding.
//
// Each packs two or four elements, the first source's highest. An e2m1 takes four bits there, and a
// 6-bit float a whole byte.
#include <algorithm>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using numeric::blend;

constexpr U32 kFloatSign = 0x80000000;
constexpr S32 kFloatInfinity = 0x7F800000;

constexpr unsigned packed_bits(FloatFormat format) { return std::bit_ceil(format.width()); }

struct Clamps {
  explicit Clamps(const Decoder& in)
      : relu(in.has("relu") ? 1 : 0), finite(in.has("satfinite") ? 1 : 0) {}

  /// Of an f32's bits. A NaN stays one, whatever its sign.
  U32 rectified(U32 bits) const {
    const bool is_negative = bits - kFloatSign <= kFloatInfinity;
    return blend(is_negative, bits & (relu - 1), bits);
  }

  // 0 or 1, in words, since loops over lanes do not vectorise with a bool.
  S32 relu;
  S32 finite;
};

template <const FloatFormat& kFormat>
U32 to_nearest(const Clamps& clamps, U32 bits) {
  return numeric::small_from_float<kFormat>(std::bit_cast<float>(clamps.rectified(bits)));
}

/// To the power of two below or above the magnitude. 0 stands for 2^-127, and 0xFF is a NaN.
template <bool kUp>
U32 to_scale(const Clamps& clamps, U32 bits) {
  constexpr S32 kSmallest = 1 << 22;
  const auto magnitude = static_cast<S32>(bits & ~kFloatSign);
  const auto power = static_cast<S32>(((bits & ~kFloatSign) + (kUp ? 0x7FFFFF : 0)) >> 23);
  const U32 clamped = blend(power >= 0xFF, 0xFF - clamps.finite, power);
  return blend(magnitude > kFloatInfinity, 0xFF, blend(magnitude <= kSmallest, 0, clamped));
}

U32 bf16_from_scale(U32 bits) {
  bits &= 0xFF;
  return blend(bits == 0xFF, 0x7FFF, blend(bits == 0, 0x40, bits << 7));
}

/// Adds `random` just below the last place that is kept, and truncates. Only its lowest 16 bits
/// count, or 13 for f16.
template <const FloatFormat& kFormat>
U32 to_either_neighbour(const Clamps& clamps, U32 bits, U32 random) {
  constexpr S32 kDropped = 23 - kFormat.fraction_bits;
  constexpr S32 kRandomBits = std::min(kDropped, 16);
  constexpr S32 kLowestField = (numeric::rebias_to(kFormat) >> 23) + 1;
  constexpr S32 kLargest = kFormat.max_finite();
  bits = clamps.rectified(bits);
  const auto magnitude = static_cast<S32>(bits & ~kFloatSign);
  const S32 field = std::max(magnitude >> 23, 1);
  const S32 significand = magnitude - ((field - 1) << 23);
  const S32 shift = std::min(kDropped - kRandomBits + std::max(kLowestField - field, 0), 31);
  const S32 sum = (significand >> shift) + static_cast<S32>(random & ((1 << kRandomBits) - 1));
  const S32 code =
      (std::max(field - kLowestField, 0) << kFormat.fraction_bits) + (sum >> kRandomBits);
  const U32 clamped = std::min(code, kLargest + 1 - clamps.finite);
  return blend(magnitude > kFloatInfinity, kFormat.nan(),
               bits >> 31 << (kFormat.width() - 1) | clamped);
}

/// Of the lowest 16 bits.
U32 reversed_half(U32 bits) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
  return (bits & 0x00FF) << 8 | bits >> 8;
}

template <const FloatFormat& kFormat>
U32 two_at_random(const Clamps& clamps, U32 a, U32 b, U32 random) {
  return to_either_neighbour<kFormat>(clamps, a, random >> 16) << 16 |
         to_either_neighbour<kFormat>(clamps, b, random);
}

/// Two elements share 16 random bits, and the first reads them reversed. For e2m1, the first two
/// take the odd bytes.
template <const FloatFormat& kFormat>
U32 four_at_random(const Clamps& clamps, U32 a, U32 b, U32 e, U32 f, U32 random) {
  constexpr unsigned kEach = packed_bits(kFormat);
  if (kEach == 4) random = (random & 0xFF0000FF) | (random >> 8 & 0xFF00) | (random & 0xFF00) << 8;
  const auto two = [&](U32 first, U32 second, U32 shared) {
    return to_either_neighbour<kFormat>(clamps, first, reversed_half(shared)) << kEach |
           to_either_neighbour<kFormat>(clamps, second, shared);
  };
  return two(a, b, random >> 16) << 2 * kEach | two(e, f, random);
}

template <auto kNarrow, unsigned kEach>
U32 from_two_floats(const Clamps& clamps, U32 upper, U32 lower) {
  return kNarrow(clamps, upper) << kEach | kNarrow(clamps, lower);
}

template <auto kNarrow, unsigned kEach, auto kWiden>
U32 from_two_halves(const Clamps& clamps, U32 both) {
  return from_two_floats<kNarrow, kEach>(clamps, std::bit_cast<U32>(kWiden(both >> 16)),
                                         std::bit_cast<U32>(kWiden(both)));
}

template <const FloatFormat& kFormat>
U32 to_two_f16(const Clamps& clamps, U32 both) {
  const auto one = [&](U32 bits) {
    const U32 half = numeric::f16_from_small<kFormat>(bits);
    return blend(half >= 0x8000, half & (clamps.relu - 1), half);
  };
  return one(both >> packed_bits(kFormat)) << 16 | one(both);
}

U32 to_two_bf16(U32 both) { return bf16_from_scale(both >> 8) << 16 | bf16_from_scale(both); }

void bind_cvt(Decoder& in, unsigned sources) {
  in.write(0, in.type(0));
  for (unsigned position = 1; position <= sources; ++position) in.read(position, in.type(1));
}

template <auto kNarrow, unsigned kEach>
void decode_narrowing(Decoder& in) {
  bind_cvt(in, in.has("f32") ? 2 : 1);
  if (in.has("f32")) return emit_lanewise<from_two_floats<kNarrow, kEach>>(in);
  if (in.has("f16x2"))
    return emit_lanewise<from_two_halves<kNarrow, kEach, numeric::float_from_f16>>(in);
  emit_lanewise<from_two_halves<kNarrow, kEach, numeric::float_from_bf16>>(in);
}

template <auto kWiden>
void decode_widening(Decoder& in) {
  bind_cvt(in, 1);
  emit_lanewise<kWiden>(in);
}

template <const FloatFormat& kFormat>
void decode_stochastic(Decoder& in) {
  if constexpr (kFormat.width() == 16) {
    bind_cvt(in, 2);
    in.read(3, Type::kB32);
    emit_lanewise<two_at_random<kFormat>>(in);
  } else {
    bind_cvt(in, 0);
    in.read_vector(1, 4, Type::kF32);
    in.read(2, Type::kB32);
    emit_lanewise<four_at_random<kFormat>>(in);
  }
}

constexpr Targets kRoundsAtRandom{{100, 'a'}, {103, 'a'}};

template <const FloatFormat& kFormat>
void add_small_float_forms(const std::string& name, Forms& forms) {
  // Older GPUs have the other forms of the 8-bit floats.
  constexpr bool kIsNew = kFormat.width() < 8;
  const std::string narrowing = "cvt rn satfinite {relu} " + name + "x2";
  const auto decode = decode_narrowing<to_nearest<kFormat>, packed_bits(kFormat)>;
  forms.push_back({narrowing + (kIsNew ? " f16x2|bf16x2" : " bf16x2"), kBlackwell, decode});
  if constexpr (kIsNew) {
    forms.push_back({narrowing + " f32", kBlackwell, decode});
    forms.push_back(
        {"cvt rn {relu} f16x2 " + name + "x2", kBlackwell, decode_widening<to_two_f16<kFormat>>});
  }
  forms.push_back(
      {"cvt rs satfinite {relu} " + name + "x4 f32", kRoundsAtRandom, decode_stochastic<kFormat>});
}

}  // namespace

Forms packed_conversion_forms() {
  Forms forms{
      {"cvt rz {satfinite} ue8m0x2 f32|bf16x2", kBlackwell, decode_narrowing<to_scale<false>, 8>},
      {"cvt rp {satfinite} ue8m0x2 f32|bf16x2", kBlackwell, decode_narrowing<to_scale<true>, 8>},
      {"cvt rn bf16x2 ue8m0x2", kBlackwell, decode_widening<to_two_bf16>},
      {"cvt rs {relu} {satfinite} f16x2 f32", kRoundsAtRandom, decode_stochastic<numeric::kF16>},
      {"cvt rs {relu} {satfinite} bf16x2 f32", kRoundsAtRandom, decode_stochastic<numeric::kBf16>},
  };
  add_small_float_forms<numeric::kE2m1>("e2m1", forms);
  add_small_float_forms<numeric::kE2m3>("e2m3", forms);
  add_small_float_forms<numeric::kE3m2>("e3m2", forms);
  add_small_float_forms<numeric::kE4m3>("e4m3", forms);
  add_small_float_forms<numeric::kE5m2>("e5m2", forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
