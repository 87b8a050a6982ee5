// The floating-point instructions that never round: abs, neg, copysign, min, max and testp.
#include <cmath>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/arithmetic/predicate.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

float absolute_f32(float a) { return canonical(std::fabs(a)); }
float negate_f32(float a) { return canonical(-a); }

/// A mode's masks and limits, in words of the size that holds its format, with no branch in sight.
template <class T>
struct BitMode {
  using Signed = std::make_signed_t<T>;

  explicit BitMode(const Decoder& in) : keeps_nan(in.has("NaN") ? ~T{0} : 0) {
    const FloatMode mode(in);
    sign = mode.format.sign_bit();
    infinity = mode.format.infinity();
    smallest = mode.flush ? mode.format.min_normal() : 0;
    dropped_sign = in.has("abs") ? sign : 0;
  }

  static T mask_if(bool condition) { return 0 - static_cast<T>(condition); }
  static T pick(T mask, T chosen, T otherwise) { return (chosen & mask) | (otherwise & ~mask); }

  Signed magnitude(T bits) const { return bits & (sign - 1); }
  T if_nan(T bits) const { return mask_if(magnitude(bits) > infinity); }
  T input(T bits) const { return pick(mask_if(magnitude(bits) < smallest), bits & sign, bits); }
  /// What a NaN operand turns into.
  T nan(T bits) const { return sizeof(T) == 8 ? static_cast<T>(bits | kQuietBit) : sign - 1; }
  /// Orders all numbers, with -0 below +0.
  Signed rank(T bits) const { return magnitude(bits) ^ mask_if((bits & sign) != 0); }

  T keeps_nan;
  T sign;
  T dropped_sign;  ///< With .abs. Two operands get the xor of their signs back.
  Signed infinity;
  Signed smallest;  ///< What is below this is flushed.
};

/// A lone half gets a neighbour that nothing reads.
template <auto kFunction, class... Bits>
U32 on_two_halves(const BitMode<U32>& mode, Bits... bits) {
  return kFunction(mode, (bits & 0xFFFF)...) | kFunction(mode, (bits >> 16)...) << 16;
}

template <bool kAbsolute, class T>
T change_sign(const BitMode<T>& mode, T a) {
  return mode.pick(mode.if_nan(a), mode.nan(a),
                   mode.input(kAbsolute ? a & ~mode.sign : a ^ mode.sign));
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

template <bool kMaximum, class T>
T extreme(const BitMode<T>& mode, T a, T b) {
  const T a_nan = mode.if_nan(a);
  const T b_nan = mode.if_nan(b);
  const T x = mode.input(a & ~mode.dropped_sign);
  const T y = mode.input(b & ~mode.dropped_sign);
  const T a_wins = b_nan | (~a_nan & mode.mask_if((mode.rank(x) > mode.rank(y)) == kMaximum));
  return mode.pick(mode.pick(mode.keeps_nan, a_nan | b_nan, a_nan & b_nan), mode.nan(b),
                   ((a ^ b) & mode.dropped_sign) | mode.pick(a_wins, x, y));
}

template <bool kMaximum>
float extreme_of_three_f32(float a, float b, float c) {
  return extreme_f32<kMaximum>(extreme_f32<kMaximum>(a, b), c);
}

template <bool kMaximum>
U32 extreme_of_three(const BitMode<U32>& mode, U32 a, U32 b, U32 c) {
  const U32 kept = ~mode.dropped_sign;
  return extreme<kMaximum>(mode, extreme<kMaximum>(mode, a & kept, b & kept), c & kept);
}

template <bool kMaximum>
void decode_extreme_of_three(Decoder& in) {
  in.require(kSm100, "a third input");
  if (in.modifiers().size() == 1) return lanewise<extreme_of_three_f32<kMaximum>>(in);
  lanewise<extreme_of_three<kMaximum>>(in);
}

template <bool kMaximum>
void decode_extreme(Decoder& in) {
  if (in.type() == Type::kF32 && in.operand_count() == 4 && !in.has("xorsign"))
    return decode_extreme_of_three<kMaximum>(in);
  if (in.type() == Type::kF32 && in.modifiers().size() == 1) {
    return lanewise<extreme_f32<kMaximum>>(in);
  }
  if (in.type() == Type::kF32) return lanewise<extreme<kMaximum, U32>>(in);
  lanewise<on_two_halves<extreme<kMaximum, U32>, U32, U32>>(in);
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
  const auto any = [](Decoder& in) {
    if (in.type() == Type::kF32) return lanewise<change_sign<kAbsolute, U32>>(in);
    lanewise<on_two_halves<change_sign<kAbsolute, U32>, U32>>(in);
  };
  forms.push_back({opcode + " f32", kSm75, lanewise<(kAbsolute ? absolute_f32 : negate_f32)>});
  forms.push_back({opcode + " f64", kSm75, lanewise<change_sign<kAbsolute, U64>>});
  forms.push_back({opcode + " ftz f32|f16|f16x2", kSm75, any});
  forms.push_back({opcode + " f16|f16x2|bf16@80|bf16x2@80", kSm75, any});
}

template <bool kMaximum>
void add_extreme_forms(const std::string& opcode, Forms& forms) {
  const auto decode = decode_extreme<kMaximum>;
  forms.push_back({opcode + " {ftz} {NaN@80} f32|f16@80|f16x2@80", kSm75, decode});
  forms.push_back({opcode + " {ftz} {NaN} xorsign abs f32|f16|f16x2", kSm86, decode});
  forms.push_back({opcode + " {ftz} {NaN} abs f32", kSm100, decode_extreme_of_three<kMaximum>});
  forms.push_back({opcode + " {NaN} bf16|bf16x2", kSm80, decode});
  forms.push_back({opcode + " {NaN} xorsign abs bf16|bf16x2", kSm86, decode});
  forms.push_back({opcode + " f64", kSm75, lanewise<extreme<kMaximum, U64>>});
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
