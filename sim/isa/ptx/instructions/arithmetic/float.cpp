// Correctly rounded floating-point arithmetic, in every format.
//
// An operation is written twice: `nearest` is the host's own arithmetic, for the usual forms, and
// `exact` rounds in software, for every other modifier. `nan` picks the f64 operand to pass on.
// Among several NaNs the GPU's pick follows the order in which the assembler placed the operands.
#include <cmath>

#include "sim/core/numeric/exact.h"
#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

/// As numeric::blend.
U64 blend_wide(bool condition, U64 chosen, U64 otherwise) {
  const U64 mask = 0 - static_cast<U64>(condition);
  return (chosen & mask) | (otherwise & ~mask);
}

/// The first NaN among these f64 operands, made quiet.
template <class... Rest>
U64 first_nan(U64 first, Rest... rest) {
  U64 otherwise = kInvalidF64;
  if constexpr (sizeof...(rest) > 0) otherwise = first_nan(rest...);
  return blend_wide(std::isnan(std::bit_cast<double>(first)), first | kQuietBit, otherwise);
}

struct Add {
  static auto nearest(auto a, auto b) { return a + b; }
  static U64 nan(U64 a, U64 b) { return first_nan(b, a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a, double b) {
    return numeric::fused_multiply_add(format, rounding, a, 1, b);
  }
};

struct Subtract {
  static auto nearest(auto a, auto b) { return a - b; }
  static U64 nan(U64 a, U64 b) { return first_nan(b, a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a, double b) {
    return Add::exact(format, rounding, a, -b);
  }
};

struct Multiply {
  static auto nearest(auto a, auto b) { return a * b; }
  static float twice(float a, float b) { return 2 * a * b; }
  static U64 nan(U64 a, U64 b) { return first_nan(b, a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a, double b) {
    return numeric::fused_multiply_add(format, rounding, a, b, std::copysign(0.0, a * b));
  }
};

struct MultiplyAdd {
  static auto nearest(auto a, auto b, auto c) { return std::fma(a, b, c); }
  static float twice(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
  static U64 nan(U64 a, U64 b, U64 c) { return first_nan(b, c, a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a, double b, double c) {
    return numeric::fused_multiply_add(format, rounding, a, b, c);
  }
};

struct Divide {
  static auto nearest(auto a, auto b) { return a / b; }
  static float twice(float a, float b) { return 2 * a / b; }
  static U64 nan(U64 a, U64 b) { return first_nan(a, b); }
  static U64 exact(FloatFormat format, Rounding rounding, double a, double b) {
    return numeric::divide(format, rounding, a, b);
  }
};

struct Reciprocal {
  static auto nearest(auto a) { return 1 / a; }
  static U64 nan(U64 a) { return first_nan(a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a) {
    return numeric::divide(format, rounding, 1, a);
  }
};

struct SquareRoot {
  static auto nearest(auto a) {
#if defined(__clang__)
    // Clang would take a square root's NaN for as good as the canonical one.
    const volatile auto root = std::sqrt(a);
    return root;
#else
    return std::sqrt(a);
#endif
  }
  static U64 nan(U64 a) { return first_nan(a); }
  static U64 exact(FloatFormat format, Rounding rounding, double a) {
    return numeric::square_root(format, rounding, a);
  }
};

struct ExactSum {
  double rounded;
  double error;
};

ExactSum exact_multiply_add(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double from_c = sum - product;
  return {sum, (product - (sum - from_c)) + (c - from_c)};
}

/// a * b + c rounded to odd, so that rounding it again to 16 bits is as good as rounding once.
float multiply_add_to_odd(float a, float b, float c) {
  const auto [sum, error] = exact_multiply_add(a, b, c);
  const auto nearest = static_cast<float>(sum);
  // Positive if the true result is further from zero. Its size is of no interest.
  const auto beyond = static_cast<float>(((sum - nearest) + error) / sum * 0x1p500);
  const auto bits = std::bit_cast<U32>(nearest);
  const U32 truncated = bits - (beyond < 0 ? 1 : 0);
  return std::bit_cast<float>(truncated | (std::fabs(beyond) > 0 ? 1 : 0));
}

/// a * b + c, rounded down. expf() has this in every call.
float multiply_add_down(float a, float b, float c) {
  const auto [sum, error] = exact_multiply_add(a, b, c);
  const auto nearest = static_cast<float>(sum);
  const auto excess = static_cast<float>(((nearest - sum) - error) * 0x1p500);
  // Rounding down, an exact zero is negative unless both terms are positive zeros.
  const auto zero = (std::bit_cast<U32>(a) ^ std::bit_cast<U32>(b)) | std::bit_cast<U32>(c);
  const U32 bits = numeric::blend(static_cast<float>(sum * 0x1p500) == 0, zero & 0x80000000,
                                  std::bit_cast<U32>(nearest));
  const U32 step = (static_cast<S32>(bits) >> 31) | 1;
  return canonical(std::bit_cast<float>(bits - numeric::blend(excess > 0, step, 0)));
}

template <class T, int>
using Each = T;

/// The handlers of one operation. `kOperand` has one entry for each source.
template <class Operation, int... kOperand>
class Rounded {
 public:
  static void decode_f32(Decoder& in) {
    const FloatMode mode(in);
    if constexpr (sizeof...(kOperand) == 3) {
      if (mode.rounding == Rounding::kDown && !mode.flush && !mode.saturate)
        return lanewise<multiply_add_down>(in);
    }
    if (mode.rounding != Rounding::kNearestEven || mode.saturate) return lane_by_lane<any>(in);
    return mode.flush ? lanewise<nearest_f32_flushed>(in) : lanewise<nearest_f32>(in);
  }

  static void decode_f64(Decoder& in) {
    if (rounding_of(in) != Rounding::kNearestEven) return lane_by_lane<exact>(in);
    lanewise<nearest_f64>(in);
  }

  static void decode_half(Decoder& in) {
    const FloatMode mode(in);
    if (mode.flush || mode.saturate || mode.relu) return lane_by_lane<any>(in);
    if (mode.format == numeric::kF16) {
      return lanewise<nearest_halves<numeric::float_from_f16, numeric::f16_from_float>>(in);
    }
    lanewise<nearest_halves<numeric::float_from_bf16, numeric::bf16_from_float>>(in);
  }

  static U64 exact(const FloatMode& mode, Each<U64, kOperand>... bits) {
    const U64 result = mode.rounded([&](FloatFormat format) {
      return Operation::exact(format, mode.rounding,
                              numeric::widen(mode.format, mode.input(bits))...);
    });
    return mode.format == numeric::kF64 && mode.format.is_nan(result) ? Operation::nan(bits...)
                                                                      : result;
  }

 private:
  static U32 any(const FloatMode& mode, Each<U32, kOperand>... bits) {
    return on_elements<exact>(mode, bits...);
  }

  static float nearest_f32(Each<float, kOperand>... values) {
    return canonical(Operation::nearest(values...));
  }
  static float nearest_f32_flushed(Each<float, kOperand>... values) {
    const float result = nearest_f32(flushed(values)...);
    // As in FloatMode::rounded. Twice the result has the digit that a subnormal lacks.
    if constexpr (requires { Operation::twice(values...); }) {
      return flushed_if(std::fabs(Operation::twice(flushed(values)...)) < 0x1p-125F, result);
    }
    return flushed(result);
  }

  static U64 nearest_f64(Each<U64, kOperand>... bits) {
    const double result = Operation::nearest(std::bit_cast<double>(bits)...);
    return blend_wide(result == result, std::bit_cast<U64>(result), Operation::nan(bits...));
  }

  /// A float has over twice the digits of a half, so rounding a sum or product twice is harmless.
  /// A lone half gets a neighbour that nothing reads.
  template <auto kWiden, auto kNarrow>
  static U32 nearest_halves(Each<U32, kOperand>... bits) {
    const auto half = [](auto... halves) -> U32 {
      if constexpr (sizeof...(kOperand) == 3) {
        return kNarrow(multiply_add_to_odd(kWiden(halves)...));
      } else {
        return kNarrow(Operation::nearest(kWiden(halves)...));
      }
    };
    return half(bits...) | half((bits >> 16)...) << 16;
  }
};

using Fma = Rounded<MultiplyAdd, 0, 1, 2>;

/// With .oob, the NaN that a tensor copy fills in beyond the edge makes the result zero.
U64 multiply_add_in_bounds(const FloatMode& mode, U64 a, U64 b, U64 c) {
  constexpr U64 kOutOfBounds = 0x7FF7;
  const bool outside =
      mode.format.magnitude(a) == kOutOfBounds || mode.format.magnitude(b) == kOutOfBounds;
  return outside ? 0 : Fma::exact(mode, a, b, c);
}

template <class Operation>
void add_basic_forms(const std::string& opcode, Forms& forms) {
  using Binary = Rounded<Operation, 0, 1>;
  forms.push_back({opcode + " {rn|rz|rm|rp} {ftz} {sat} f32", kSm75, Binary::decode_f32});
  forms.push_back({opcode + " {rn|rz|rm|rp} f64", kSm75, Binary::decode_f64});
  forms.push_back({opcode + " {rn} {ftz} {sat} f16|f16x2", kSm75, Binary::decode_half});
  forms.push_back({opcode + " {rn} bf16|bf16x2", kSm90, Binary::decode_half});
}

}  // namespace

Forms float_forms() {
  const auto in_bounds =
      lane_by_lane<on_elements<multiply_add_in_bounds, FloatMode, U32, U32, U32>>;
  Forms forms{
      {"fma rn|rz|rm|rp {ftz} {sat} f32", kSm75, Fma::decode_f32},
      {"mad rn|rz|rm|rp {ftz} {sat} f32", kSm75, Fma::decode_f32},
      {"fma rn|rz|rm|rp f64", kSm75, Fma::decode_f64},
      {"mad rn|rz|rm|rp f64", kSm75, Fma::decode_f64},
      {"fma rn {ftz} {sat|relu@80} f16|f16x2", kSm75, Fma::decode_half},
      {"fma rn {relu} bf16|bf16x2", kSm80, Fma::decode_half},
      {"fma rn oob {sat|relu} f16|f16x2", kSm90, in_bounds},
      {"fma rn oob {relu} bf16|bf16x2", kSm90, in_bounds},
      {"div rn|rz|rm|rp {ftz} f32", kSm75, Rounded<Divide, 0, 1>::decode_f32},
      {"div rn|rz|rm|rp f64", kSm75, Rounded<Divide, 0, 1>::decode_f64},
      {"rcp rn|rz|rm|rp {ftz} f32", kSm75, Rounded<Reciprocal, 0>::decode_f32},
      {"rcp rn|rz|rm|rp {ftz} f64", kSm75, Rounded<Reciprocal, 0>::decode_f64},
      {"sqrt rn|rz|rm|rp {ftz} f32", kSm75, Rounded<SquareRoot, 0>::decode_f32},
      {"sqrt rn|rz|rm|rp f64", kSm75, Rounded<SquareRoot, 0>::decode_f64},
  };
  add_basic_forms<Add>("add", forms);
  add_basic_forms<Subtract>("sub", forms);
  add_basic_forms<Multiply>("mul", forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
