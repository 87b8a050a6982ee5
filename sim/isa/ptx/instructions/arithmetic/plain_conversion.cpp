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

template <bool kNearest>
U32 f32_to_s32(float a) {
  const bool fits = std::fabs(a) < 0x1p31F;
  const auto safe = std::bit_cast<float>(numeric::blend(fits, std::bit_cast<U32>(a), 0));
  const auto whole = static_cast<S32>(kNearest ? std::nearbyint(safe) : safe);
  const U32 limit = numeric::blend(a < 0, 0x80000000, numeric::blend(a > 0, 0x7FFFFFFF, 0));
  return numeric::blend(fits, whole, limit);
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

constexpr std::array<Shortcut, 13> kShortcuts{{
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
    {Type::kS32, Type::kF32, "rni", emit_lanewise<f32_to_s32<true>>},
    {Type::kS32, Type::kF32, "rzi", emit_lanewise<f32_to_s32<false>>},
}};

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
  if (has_one_row != (bit_width(to) < 64) || in.has("ftz") || in.has("sat") || in.has("relu") ||
      in.has("satfinite")) {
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
