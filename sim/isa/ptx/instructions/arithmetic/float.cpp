// Correctly rounded floating-point arithmetic, in every format.
//
// An operation is written twice: `nearest` is the host's own arithmetic, for the usual forms, and
// `exact` rounds in software, for every other modifier. `nan` picks the f64 operand to pass on.
// Among several NaNs the GPU's pick follows the order in which the assembler placed the operands.
#include <cmath>

#include "sim/core/base/bytes.h"
#include "sim/core/numeric/exact.h"
#include "sim/core/numeric/half_rows.h"
#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/elements.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using numeric::blend_wide;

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

/// The same for f16 values, whose product is a float, as is the error of the sum.
float multiply_add_f16_to_odd(float a, float b, float c) {
  const float product = a * b;
  const float sum = product + c;
  const float from_c = sum - product;
  const float error = (product - (sum - from_c)) + (c - from_c);
  const auto bits = std::bit_cast<U32>(sum);
  const U32 truncated = bits - ((bits ^ std::bit_cast<U32>(error)) >> 31);
  return std::bit_cast<float>(numeric::blend(std::fabs(error) > 0, truncated | 1, bits));
}

/// a * b + c, rounded down.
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

/// expf() has that in every call, to add a small product to a large constant. While the sum keeps
/// the addend's exponent their difference is exact, and so another fma gives the error's sign.
void add_small_product_down(Warp& warp, const Op& op, LaneMask lanes) {
  Row result;
  U32 differences = 0;
  const std::array<const U32*, 3> rows{warp.row(op.slots[1]), warp.row(op.slots[2]),
                                       warp.row(op.slots[3])};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto a = read_lane<float>(rows[0], lane);
    const auto b = read_lane<float>(rows[1], lane);
    const auto c = read_lane<float>(rows[2], lane);
    const float sum = std::fma(a, b, c);
    const auto bits = std::bit_cast<U32>(sum);
    result[lane] = bits - (std::bit_cast<U32>(std::fma(a, b, c - sum)) >> 31);
    const bool is_usual = bits - 0x00800000 < 0x7F000000;  // Positive, normal and finite.
    const U32 difference = numeric::blend(is_usual, bits ^ rows[2][lane], ~0U);
    differences |= numeric::blend((static_cast<U32>(lanes) & kLaneBits[lane]) == 0, 0, difference);
  }
  if (differences >> 23 == 0) return copy_row(warp.row(op.slots[0]), result.data(), lanes);
  op.detail<Handler>()(warp, op, lanes);
}

void decode_multiply_add_down(Decoder& in) {
  Lanes<multiply_add_down>::bind(in);
  in.emit(widest<add_small_product_down>(), widest<&Lanes<multiply_add_down>::every_lane<>>());
}

/// The f64 values of two neighbouring lanes. Parting them so takes no shuffle of vectors.
struct LanePair {
  U64 lows;
  U64 highs;

  static constexpr U64 kLowWord = 0xFFFFFFFF;

  static LanePair in(const U32* row, std::size_t pair) {
    const auto* bytes = reinterpret_cast<const std::byte*>(row + 2 * pair);
    return {load_as<U64>(bytes), load_as<U64>(bytes + kWarpSize * sizeof *row)};
  }
  static LanePair of(double even, double odd) {
    return LanePair{std::bit_cast<U64>(even), std::bit_cast<U64>(odd)}.transposed();
  }
  LanePair transposed() const {
    return {(lows & kLowWord) | highs << 32, lows >> 32 | (highs & ~kLowWord)};
  }
  double even() const { return std::bit_cast<double>(transposed().lows); }
  double odd() const { return std::bit_cast<double>(transposed().highs); }
};

template <class T, int>
using Each = T;

/// An f32x2's elements are its two rows.
template <auto kFunction, class... Pairs>
Words on_both_floats(Pairs... pairs) {
  return {std::bit_cast<U32>(kFunction(std::bit_cast<float>(pairs.low)...)),
          std::bit_cast<U32>(kFunction(std::bit_cast<float>(pairs.high)...))};
}

/// Attention kernels take a float's floor so, to work out exp2 with a polynomial. A subnormal sum
/// is exact, so flushing it needs no care.
float add_down_flushed(float a, float b) {
  return flushed(multiply_add_down(flushed(a), 1, flushed(b)));
}

/// The handlers of one operation. `kOperand` has one entry for each source.
template <class Operation, int... kOperand>
class Rounded {
 public:
  static void decode_f32(Decoder& in) {
    const FloatMode mode(in);
    if constexpr (sizeof...(kOperand) == 3) {
      if (mode.rounding == Rounding::kDown && !mode.flush && !mode.saturate)
        return decode_multiply_add_down(in);
    }
    if (mode.rounding != Rounding::kNearestEven || mode.saturate) return lane_by_lane<any>(in);
    return mode.flush ? lanewise<nearest_f32_flushed>(in) : lanewise<nearest_f32>(in);
  }

  static void decode_f32x2(Decoder& in) {
    const FloatMode mode(in);
    if constexpr (std::is_same_v<Operation, Add>) {
      if (mode.rounding == Rounding::kDown && mode.flush) return on_pairs<add_down_flushed>(in);
    }
    if (mode.rounding != Rounding::kNearestEven) return lane_by_lane<any_f32x2>(in);
    return mode.flush ? on_pairs<nearest_f32_flushed>(in) : on_pairs<nearest_f32>(in);
  }

  /// The last source and the result are f32, and the other sources are halves.
  static void decode_mixed(Decoder& in) {
    in.write(0, Type::kF32);
    (in.read(kOperand + 1, in.type(kOperand == kLast ? 0 : 1)), ...);
    return in.has("f16") ? emit_mixed<numeric::float_from_f16>(in)
                         : emit_mixed<numeric::float_from_bf16>(in);
  }

  static void decode_f64(Decoder& in) {
    if (rounding_of(in) != Rounding::kNearestEven) return lane_by_lane<exact>(in);
    Lanes<&exact>::bind(in);
    in.emit(chained<nearest_f64>());
  }

  static void decode_half(Decoder& in) {
    const FloatMode mode(in);
    if (mode.flush || mode.saturate || mode.relu) return lane_by_lane<any>(in);
    if (mode.format == numeric::kF16) {
      Lanes<&any>::bind(in);
      return in.emit(widest<nearest_f16>());
    }
    lanewise<nearest_bf16>(in);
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
  static constexpr int kLast = sizeof...(kOperand) - 1;

  static U32 any(const FloatMode& mode, Each<U32, kOperand>... bits) {
    return on_elements<exact>(mode, bits...);
  }

  static Words any_f32x2(const FloatMode& mode, Each<Words, kOperand>... pairs) {
    return {any(mode, pairs.low...), any(mode, pairs.high...)};
  }
  template <auto kFunction>
  static void on_pairs(Decoder& in) {
    lanewise<on_both_floats<kFunction, Each<Words, kOperand>...>>(in);
  }

  template <auto kWiden>
  static float mixed_source(int operand, U32 bits) {
    return operand == kLast ? std::bit_cast<float>(bits) : kWiden(bits);
  }
  template <auto kWiden>
  static float nearest_mixed(Each<U32, kOperand>... bits) {
    return nearest_f32(mixed_source<kWiden>(kOperand, bits)...);
  }
  template <auto kWiden>
  static U32 any_mixed(const FloatMode& mode, Each<U32, kOperand>... bits) {
    return any(mode, std::bit_cast<U32>(mixed_source<kWiden>(kOperand, bits))...);
  }
  template <auto kWiden>
  static void emit_mixed(Decoder& in) {
    const FloatMode mode(in);
    if (mode.rounding != Rounding::kNearestEven || mode.saturate)
      return emit_lane_by_lane<any_mixed<kWiden>>(in);
    emit_lanewise<nearest_mixed<kWiden>>(in);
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

  static void nearest_f64(Warp& warp, const Op& op, LaneMask lanes) {
    const std::array<const U32*, sizeof...(kOperand)> rows{warp.row(op.slots[kOperand + 1])...};
    alignas(64) std::array<U32, 2 * kWarpSize> result;
    U64 nans = 0;
    for (std::size_t pair = 0; pair < kWarpSize / 2; ++pair) {
      const double even = Operation::nearest(LanePair::in(rows[kOperand], pair).even()...);
      const double odd = Operation::nearest(LanePair::in(rows[kOperand], pair).odd()...);
      nans |= std::isunordered(even, odd) ? ~U64{0} : 0;
      const LanePair both = LanePair::of(even, odd);
      store_as(reinterpret_cast<std::byte*>(&result[2 * pair]), both.lows);
      store_as(reinterpret_cast<std::byte*>(&result[2 * pair + kWarpSize]), both.highs);
    }
    for (const unsigned lane : EachLane(nans & lanes)) {
      if (std::isnan(read_lane<double>(result.data(), lane)))
        write_lane(result.data(), lane, Operation::nan(read_lane<U64>(rows[kOperand], lane)...));
    }
    copy_row(warp.row(op.slots[0]), result.data(), lanes);
    copy_row(warp.row(op.slots[0]) + kWarpSize, &result[kWarpSize], lanes);
  }

  /// A float has over twice the digits of a half, so rounding a sum or product twice is harmless.
  template <auto kMultiplyAdd>
  static float before_narrowing(Each<float, kOperand>... values) {
    if constexpr (sizeof...(kOperand) == 3) {
      return kMultiplyAdd(values...);
    } else {
      return Operation::nearest(values...);
    }
  }

  // In both of these, a lone half gets a neighbour that nothing reads.

  static void nearest_f16(Warp& warp, const Op& op, LaneMask lanes) {
    if (lanes != kFullWarp) return execute_masked(warp, op, lanes, 1);
    std::array<numeric::WidenedHalves, sizeof...(kOperand)> values;
    (numeric::kWidenF16Pairs(warp.row(op.slots[kOperand + 1]), values[kOperand]), ...);
    for (std::size_t i = 0; i < values[0].size(); ++i)
      values[0][i] = before_narrowing<multiply_add_f16_to_odd>(values[kOperand][i]...);
    numeric::kNarrowF16Pairs(values[0], warp.row(op.slots[0]));
    warp.go_on(op, lanes);
  }

  static U32 nearest_bf16(Each<U32, kOperand>... bits) {
    const auto half = [](auto... halves) -> U32 {
      return numeric::bf16_from_float(
          before_narrowing<multiply_add_to_odd>(numeric::float_from_bf16(halves)...));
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
  forms.push_back({opcode + " {rn|rz|rm|rp} {ftz} f32x2", kSm100, Binary::decode_f32x2});
  if constexpr (!std::is_same_v<Operation, Multiply>)
    forms.push_back({opcode + " {rn|rz|rm|rp} {sat} f32 f16|bf16", kSm100, Binary::decode_mixed});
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
      {"fma rn|rz|rm|rp {ftz} f32x2", kSm100, Fma::decode_f32x2},
      {"fma rn|rz|rm|rp {sat} f32 f16|bf16", kSm100, Fma::decode_mixed},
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
