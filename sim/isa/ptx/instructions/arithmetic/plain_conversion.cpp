#include "sim/isa/ptx/instructions/arithmetic/plain_conversion.h"

#include <cmath>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/arithmetic/integer.h"

namespace gpusim::ptx::arithmetic {
namespace {

/// Between integers without .sat: keeps the low bits that both types have, and extends them.
struct Extension {
  explicit Extension(const Decoder& in) {
    const auto to = IntegerFormat::of(in.type(0));
    const auto from = IntegerFormat::of(in.type(1));
    const IntegerFormat kept = to.bits <= from.bits ? to : from;
    const U64 bits = kept.has_sign ? to.extend(~U64{0}) : kept.mask();
    unused_bits = 32 - std::min<U32>(kept.bits, 32);
    mask = {static_cast<U32>(bits), static_cast<U32>(bits >> 32)};
  }
  U32 unused_bits;
  Words mask;
};

U32 extend_narrow(const Extension& extension, U32 a) {
  return static_cast<S32>(a << extension.unused_bits) >> extension.unused_bits & extension.mask.low;
}
Words extend_to_words(const Extension& extension, U32 a) {
  const U32 low = extend_narrow(extension, a);
  return {low, static_cast<S32>(low) >> 31 & extension.mask.high};
}

template <auto kNarrow>
U32 narrow_one(float a) {
  return kNarrow(a);
}
template <auto kNarrow>
U32 narrow_two(float upper, float lower) {
  return narrow_one<kNarrow>(upper) << 16 | kNarrow(lower);
}
float widen_f16(U32 a) { return canonical(numeric::float_from_f16(a)); }
float widen_bf16(U32 a) { return numeric::float_from_bf16(a); }

/// The host rounds to nearest, and passes on a NaN as the GPU does.
template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

template <class Integer, auto kNarrow>
U32 integer_to_half(Integer a) {
  return kNarrow(static_cast<float>(a));
}

template <Rounding kRounding>
float f32_to_whole(float a) {
  return canonical(whole<kRounding>(a));
}

template <Rounding kRounding>
U32 f32_to_s32(float a) {
  const bool fits = std::fabs(a) < 0x1p31F;
  const float safe = numeric::blend_reals(fits, a, 0);
  const auto rounded =
      static_cast<S32>(kRounding == Rounding::kTowardZero ? safe : whole<kRounding>(safe));
  const U32 limit = numeric::blend(a < 0, 0x80000000, numeric::blend(a > 0, 0x7FFFFFFF, 0));
  return numeric::blend(fits, rounded, limit);
}

U32 f32_to_u32(float a) {
  const bool is_high = a >= 0x1p31F;
  const U32 low_bits =
      f32_to_s32<Rounding::kTowardZero>(a - numeric::blend_reals(is_high, 0x1p31F, 0));
  return numeric::blend(a > 0, low_bits | numeric::blend(is_high, 0x80000000, 0), 0);
}

template <auto kNarrow>
U32 floats_to_fp8(float upper, float lower) {
  return kNarrow(upper) << 8 | kNarrow(lower);
}
template <auto kNarrow>
U32 halves_to_fp8(U32 both) {
  return floats_to_fp8<kNarrow>(numeric::float_from_f16(both >> 16), numeric::float_from_f16(both));
}
template <auto kWiden>
U32 fp8_to_halves(U32 both) {
  return kWiden(both >> 8) << 16 | kWiden(both);
}

/// A NaN and -0 become 0.
U32 saturate_f32(float a) {
  return numeric::blend(a > 0, numeric::blend(a < 1, std::bit_cast<U32>(a), 0x3F800000), 0);
}

struct Shortcut {
  Type to;
  Type from;
  std::string_view rounding;  ///< Empty if nothing is ever rounded.
  void (*emit)(Decoder& in);
};

constexpr auto kShortcuts = std::to_array<Shortcut>({
    {Type::kF16, Type::kF32, "rn", emit_lanewise<narrow_one<numeric::f16_from_float>>},
    {Type::kBf16, Type::kF32, "rn", emit_lanewise<narrow_one<numeric::bf16_from_float>>},
    {Type::kF16x2, Type::kF32, "rn", emit_lanewise<narrow_two<numeric::f16_from_float>>},
    {Type::kBf16x2, Type::kF32, "rn", emit_lanewise<narrow_two<numeric::bf16_from_float>>},
    {Type::kF32, Type::kF16, "", emit_lanewise<widen_f16>},
    {Type::kF32, Type::kBf16, "", emit_lanewise<widen_bf16>},

    {Type::kF32, Type::kS32, "rn", emit_lanewise<cast<float, S32>>},
    {Type::kF32, Type::kU32, "rn", emit_lanewise<cast<float, U32>>},
    {Type::kF64, Type::kS32, "rn", emit_lanewise<cast<double, S32>>},
    {Type::kF64, Type::kF32, "", emit_lanewise<cast<double, float>>},
    {Type::kF32, Type::kF64, "rn", emit_lanewise<cast<float, double>>},
    {Type::kF32, Type::kS16, "", emit_lanewise<cast<float, S16>>},
    {Type::kF32, Type::kU16, "", emit_lanewise<cast<float, U16>>},
    {Type::kF16, Type::kS16, "rn", emit_lanewise<integer_to_half<S16, numeric::f16_from_float>>},
    {Type::kF16, Type::kU16, "rn", emit_lanewise<integer_to_half<U16, numeric::f16_from_float>>},
    {Type::kF16, Type::kS32, "rn", emit_lanewise<integer_to_half<S32, numeric::f16_from_float>>},

    {Type::kS32, Type::kF32, "rni", emit_lanewise<f32_to_s32<Rounding::kNearestEven>>},
    {Type::kS32, Type::kF32, "rzi", emit_lanewise<f32_to_s32<Rounding::kTowardZero>>},
    {Type::kS32, Type::kF32, "rmi", emit_lanewise<f32_to_s32<Rounding::kDown>>},
    {Type::kU32, Type::kF32, "rzi", emit_lanewise<f32_to_u32>},
    {Type::kF32, Type::kF32, "rni", emit_lanewise<f32_to_whole<Rounding::kNearestEven>>},
    {Type::kF32, Type::kF32, "rzi", emit_lanewise<f32_to_whole<Rounding::kTowardZero>>},
    {Type::kF32, Type::kF32, "rmi", emit_lanewise<f32_to_whole<Rounding::kDown>>},
    {Type::kF32, Type::kF32, "rpi", emit_lanewise<f32_to_whole<Rounding::kUp>>},

    {Type::kE4m3x2, Type::kF32, "rn", emit_lanewise<floats_to_fp8<numeric::kE4m3FromFloat>>},
    {Type::kE5m2x2, Type::kF32, "rn", emit_lanewise<floats_to_fp8<numeric::kE5m2FromFloat>>},
    {Type::kE4m3x2, Type::kF16x2, "rn", emit_lanewise<halves_to_fp8<numeric::kE4m3FromFloat>>},
    {Type::kE5m2x2, Type::kF16x2, "rn", emit_lanewise<halves_to_fp8<numeric::kE5m2FromFloat>>},
    {Type::kF16x2, Type::kE4m3x2, "", emit_lanewise<fp8_to_halves<numeric::f16_from_e4m3>>},
    {Type::kF16x2, Type::kE5m2x2, "", emit_lanewise<fp8_to_halves<numeric::f16_from_e5m2>>},
});

Words same_words(Words a) { return a; }

void emit_extension(Decoder& in) {
  if (in.register_bits(0) < 64) return emit_lanewise<extend_narrow>(in);
  const bool both_wide = bit_width(in.type(0)) == 64 && bit_width(in.type(1)) == 64;
  return both_wide ? emit_lanewise<same_words>(in) : emit_lanewise<extend_to_words>(in);
}

/// Between integers, and from an f32 or f64 to its own type, where even a NaN stays as it is.
bool only_copies_bits(const Decoder& in) {
  const Type to = in.type(0);
  return in.modifiers().size() == 2 && (!is_float(to) || (to == in.type(1) && bit_width(to) >= 32));
}

const Shortcut* shortcut_for(const Decoder& in) {
  const Type to = in.type(0);
  const bool has_one_row = in.register_bits(0) < 64;
  // A subnormal becomes zero with these roundings, flushed or not. Every fp8 result saturates.
  const bool flushes = in.has("ftz") && !in.has("rni") && !in.has("rzi");
  const bool is_fp8 = to == Type::kE4m3x2 || to == Type::kE5m2x2;
  if (has_one_row != (bit_width(to) < 64) || flushes || in.has("sat") || in.has("relu") ||
      in.has("satfinite") != is_fp8) {
    return nullptr;
  }
  for (const Shortcut& shortcut : kShortcuts) {
    if (shortcut.to == to && shortcut.from == in.type(1) &&
        (shortcut.rounding.empty() || in.has(shortcut.rounding))) {
      return &shortcut;
    }
  }
  return nullptr;
}

}  // namespace

bool emit_plain_conversion(Decoder& in) {
  if (only_copies_bits(in)) {
    emit_extension(in);
    return true;
  }
  if (in.has("sat") && in.modifiers().size() == 3 && in.type(0) == Type::kF32 &&
      in.type(1) == Type::kF32 && in.register_bits(0) < 64) {
    emit_lanewise<saturate_f32>(in);
    return true;
  }
  const Shortcut* shortcut = shortcut_for(in);
  if (shortcut != nullptr) shortcut->emit(in);
  return shortcut != nullptr;
}

}  // namespace gpusim::ptx::arithmetic
