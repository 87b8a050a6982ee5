// The floating-point instructions that never round: abs, neg, copysign, min, max and testp.
#include <cmath>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/arithmetic/predicate.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

float absolute_f32(float a) { return canonical(std::fabs(a)); }
float negate_f32(float a) { return canonical(-a); }

template <bool kAbsolute>
U64 change_sign(const FloatMode& mode, U64 a) {
  const FloatFormat format = mode.format;
  if (format.is_nan(a)) return format == numeric::kF64 ? a | kQuietBit : format.nan();
  return mode.input(kAbsolute ? format.magnitude(a) : a ^ format.sign_bit());
}

template <class T>
T copy_sign(T sign, T magnitude) {
  constexpr T kSign = T{1} << (kBits<T> - 1);
  return (sign & kSign) | (magnitude & ~kSign);
}

template <bool kMaximum>
float extreme_f32(float a, float b) {
  const auto x = std::bit_cast<U32>(a);
  const auto y = std::bit_cast<U32>(b);
  const bool a_wins = (kMaximum ? a > b : a < b) | (b != b);
  const U32 of_equals = kMaximum ? x & y : x | y;  // -0 is below +0.
  return canonical(
      std::bit_cast<float>(numeric::blend(a == b, of_equals, numeric::blend(a_wins, x, y))));
}

struct ExtremeMode : FloatMode {
  explicit ExtremeMode(const Decoder& in)
      : FloatMode(in), keeps_nan(in.has("NaN")), xor_signs(in.has("xorsign")) {}
  bool keeps_nan;
  bool xor_signs;
};

/// Orders all numbers, with -0 below +0.
S64 rank(FloatFormat format, U64 bits) {
  return static_cast<S64>(format.is_negative(bits) ? ~format.magnitude(bits) : bits);
}

template <bool kMaximum>
U64 extreme(const ExtremeMode& mode, U64 a, U64 b) {
  const FloatFormat format = mode.format;
  const bool a_nan = format.is_nan(a);
  const bool b_nan = format.is_nan(b);
  if (mode.keeps_nan ? a_nan || b_nan : a_nan && b_nan) {
    return format == numeric::kF64 ? b | kQuietBit : format.nan();
  }
  const U64 sign = mode.xor_signs ? (a ^ b) & format.sign_bit() : 0;
  a = mode.input(mode.xor_signs ? format.magnitude(a) : a);
  b = mode.input(mode.xor_signs ? format.magnitude(b) : b);
  const bool a_wins = b_nan || (!a_nan && (rank(format, a) > rank(format, b)) == kMaximum);
  return sign | (a_wins ? a : b);
}

template <bool kMaximum>
void decode_extreme(Decoder& in) {
  if (in.type() == Type::kF32 && in.operand_count() == 4) return in.emit_unsupported();  // sm_100
  if (in.type() == Type::kF32 && in.modifiers().size() == 1) {
    return lanewise<extreme_f32<kMaximum>>(in);
  }
  lane_by_lane<on_elements<extreme<kMaximum>, ExtremeMode, U32, U32>>(in);
}

enum Class : unsigned { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNotANumber = 8 };

/// PTX counts zero as normal.
Class classify(FloatFormat format, U64 bits) {
  if (!format.is_finite(bits)) return format.is_nan(bits) ? kNotANumber : kInfinite;
  return format.flushed(bits) == bits ? kNormal : kSubnormal;
}

template <class T>
void test_class(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr FloatFormat kFormat = sizeof(T) == 8 ? numeric::kF64 : numeric::kF32;
  const LaneMask found = lanes_where([&](unsigned lane) {
    return all_ones_if((classify(kFormat, operand<T>(warp, op, 1, lane)) & op.detail<U32>()) != 0);
  });
  warp.set_predicate(op.slots[0], found, lanes);
}

void decode_test_class(Decoder& in) {
  in.write(0, Type::kPred);
  in.read(1, in.type());
  in.emit(in.type() == Type::kF64 ? test_class<U64> : test_class<U32>,
          in.choose<U32>({{"finite", kNormal | kSubnormal},
                          {"infinite", kInfinite},
                          {"number", kNormal | kSubnormal | kInfinite},
                          {"notanumber", kNotANumber},
                          {"normal", kNormal},
                          {"subnormal", kSubnormal}}));
}

template <bool kAbsolute>
void add_sign_forms(const std::string& opcode, Forms& forms) {
  const auto any = lane_by_lane<on_elements<change_sign<kAbsolute>, FloatMode, U32>>;
  forms.push_back({opcode + " f32", kSm75, lanewise<(kAbsolute ? absolute_f32 : negate_f32)>});
  forms.push_back({opcode + " f64", kSm75, lane_by_lane<change_sign<kAbsolute>>});
  forms.push_back({opcode + " ftz f32|f16|f16x2", kSm75, any});
  forms.push_back({opcode + " f16|f16x2|bf16@80|bf16x2@80", kSm75, any});
}

template <bool kMaximum>
void add_extreme_forms(const std::string& opcode, Forms& forms) {
  const auto decode = decode_extreme<kMaximum>;
  forms.push_back({opcode + " {ftz} {NaN@80} f32|f16@80|f16x2@80", kSm75, decode});
  forms.push_back({opcode + " {ftz} {NaN} xorsign abs f32|f16|f16x2", kSm86, decode});
  forms.push_back({opcode + " {NaN} bf16|bf16x2", kSm80, decode});
  forms.push_back({opcode + " {NaN} xorsign abs bf16|bf16x2", kSm86, decode});
  forms.push_back({opcode + " f64", kSm75, lane_by_lane<extreme<kMaximum>>});
}

}  // namespace

Forms float_sign_and_order_forms() {
  Forms forms{
      {"copysign f32", kSm75, lanewise<copy_sign<U32>>},
      {"copysign f64", kSm75, lane_by_lane<copy_sign<U64>>},
      {"testp finite|infinite|number|notanumber|normal|subnormal f32|f64",
       kSm75,
       decode_test_class,
       {.effect = Effect::kCompares, .tests_equality = true}},
  };
  add_sign_forms<true>("abs", forms);
  add_sign_forms<false>("neg", forms);
  add_extreme_forms<false>("min", forms);
  add_extreme_forms<true>("max", forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
