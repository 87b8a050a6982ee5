// The .approx and .full instructions. PTX bounds their error but does not fix their last bits.
//
// They are summed here from series in plain double arithmetic, because the C library's functions
// differ between hosts, and do not vectorise.
#include <cmath>
#include <limits>
#include <numbers>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using numeric::blend_reals;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

/// (e^x - 1) / x for |x| up to 0.35, from term `kTerm` of the series on.
template <int kTerm = 1>
double exponential_series(double x) {
  constexpr double kCoefficient = 1 / factorial(kTerm);
  if constexpr (kTerm == 9) {
    return kCoefficient;
  } else {
    return std::fma(x, exponential_series<kTerm + 1>(x), kCoefficient);
  }
}

/// 2^x as `scale` times e^`rest`.
struct PowerOfTwoParts {
  explicit PowerOfTwoParts(float x) {
    constexpr float kLimit = 200;          // Beyond a float's range either way.
    constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
    const double limited = blend_reals(std::fabs(x) > kLimit, std::copysign(kLimit, x), x);
    const double nearest = limited + kRounder;
    scale = std::bit_cast<double>((std::bit_cast<U64>(nearest) + 1023) << 52);
    rest = (limited - (nearest - kRounder)) * std::numbers::ln2;
  }

  double scale;
  double rest;
};

double power_of_two(float x) {
  const PowerOfTwoParts parts(x);
  return parts.scale * exponential_series<0>(parts.rest);
}

float binary_logarithm(float x) {
  const U64 binade = std::bit_cast<U64>(x * std::numbers::sqrt2) >> 52;
  const double near_one = x * std::bit_cast<double>((2046 - binade) << 52);
  const double ratio = (near_one - 1) / (near_one + 1);
  double sum = 0;  // Of the series for atanh(ratio) / ratio.
#pragma GCC unroll 7
  for (int term = 13; term > 0; term -= 2) sum = sum * ratio * ratio + 1.0 / term;
  const auto result =
      static_cast<float>((static_cast<S32>(binade) - 1023) + 2 * std::numbers::log2e * ratio * sum);
  return blend_reals(x > 0, blend_reals(x == kInfinity, x, result),
                     blend_reals(x == 0, -kInfinity, kNan));
}

double hyperbolic_tangent(float x) {
  const bool is_small = std::fabs(double{x}) < double{0.17F};
  const PowerOfTwoParts parts(x * (2 * std::numbers::log2e_v<float>));
  const double rest = blend_reals(is_small, 2.0 * x, parts.rest);
  const double series = rest * exponential_series(rest);
  const double grown = blend_reals(is_small, series, parts.scale * (1 + series) - 1);
  return grown / (grown + 2);
}

/// The GPU turns an angle into revolutions with one truncated product, whose error is the bulk of
/// the result's. This is the fraction of a revolution that remains.
double revolutions(float angle) {
  constexpr auto kPerRadian = static_cast<float>(std::numbers::inv_pi / 2);
  constexpr U64 kDigitsOfFloat = ~U64{0} << 29;
  const double product = std::fabs(double{angle} * kPerRadian);
  const auto turns = static_cast<float>(std::bit_cast<double>(
      numeric::blend_wide(product < 0x1p-126, 0, std::bit_cast<U64>(product) & kDigitsOfFloat)));
  return std::copysign(turns - whole<Rounding::kDown>(turns), angle);
}

double sine_of_revolutions(double turns) {
  const double magnitude = std::fabs(turns);
  const double nearest_zero =
      blend_reals(magnitude < 0.25, 0.0, blend_reals(magnitude < 0.75, 0.5, 1));
  const double x = 2 * std::numbers::pi * (magnitude - nearest_zero);
  double sum = 1;
#pragma GCC unroll 7
  for (int term = 15; term > 1; term -= 2) sum = 1 - sum * (x * x * (1.0 / (term * (term - 1))));
  return x * sum * std::copysign(1.0, turns) * blend_reals(nearest_zero == 0.5, -1.0, 1);
}

double sine(float angle) { return sine_of_revolutions(revolutions(angle)); }
double cosine(float angle) { return sine_of_revolutions(0.25 - std::fabs(revolutions(angle))); }

float reciprocal(float x) { return 1 / x; }
float square_root(float x) { return std::sqrt(x); }
double reciprocal_root(float x) { return 1 / std::sqrt(double{x}); }

struct Flush {
  explicit Flush(const Decoder& in) : mask(in.has("ftz") ? ~U32{0} : 0) {}
  float operator()(float x) const {
    return std::bit_cast<float>((std::bit_cast<U32>(flushed(x)) & mask) |
                                (std::bit_cast<U32>(x) & ~mask));
  }
  U32 mask;
};

template <auto kFunction>
float on_f32(const Flush& flush, float x) {
  return canonical(flush(static_cast<float>(kFunction(flush(x)))));
}

template <auto kFunction>
U64 on_half(const FloatMode& mode, U64 bits) {
  const auto x = static_cast<float>(numeric::widen(mode.format, mode.input(bits)));
  const auto result = static_cast<float>(kFunction(x));
  // The GPU truncates, but still overflows to infinity.
  const bool overflows = result >= std::ldexp(2.0, mode.format.bias());
  return overflows ? mode.format.infinity()
                   : mode.output(numeric::narrow(mode.format, result, Rounding::kTowardZero));
}
template <auto kFunction>
constexpr auto kOnHalves = on_elements<on_half<kFunction>, FloatMode, U32>;

/// a times the reciprocal of b. Both are scaled first where b is subnormal and, for the full range,
/// where its reciprocal would be.
template <bool kFullRange>
float quotient(const Flush& flush, float a, float b) {
  const auto scale = std::bit_cast<float>(
      numeric::blend(std::fabs(b) < 0x1p-126F, std::bit_cast<U32>(0x1p24F),
                     numeric::blend(kFullRange && std::fabs(b) > 0x1p126F,
                                    std::bit_cast<U32>(0.25F), std::bit_cast<U32>(1.0F))));
  return canonical(flush(flush(flush(a) * scale) * flushed(1 / (flush(b) * scale))));
}

double reciprocal_f64(double x) { return 1 / x; }
double reciprocal_root_f64(double x) { return 1 / std::sqrt(x); }

/// The coarse f64 forms read and write only the upper word.
template <auto kFunction>
U64 on_upper_word(U64 bits) {
  constexpr U64 kUpperWord = 0xFFFFFFFF00000000;
  const double result = kFunction(std::bit_cast<double>(numeric::kF64.flushed(bits & kUpperWord)));
  return numeric::kF64.flushed(numeric::narrow(numeric::kF64, result)) & kUpperWord;
}

U64 fine_reciprocal_root(U64 bits) {
  if (numeric::kF64.is_nan(bits)) return bits | kQuietBit;
  const double result = reciprocal_root_f64(std::bit_cast<double>(bits));
  return std::isnan(result) ? kInvalidF64 : std::bit_cast<U64>(result);
}

}  // namespace

Forms approximate_forms() {
  return {
      {"div approx {ftz} f32", kSm75, lanewise<quotient<false>>},
      {"div full {ftz} f32", kSm75, lanewise<quotient<true>>},
      {"rcp approx {ftz} f32", kSm75, lanewise<on_f32<reciprocal>>},
      {"rcp approx ftz f64", kSm75, lane_by_lane<on_upper_word<reciprocal_f64>>},
      {"sqrt approx {ftz} f32", kSm75, lanewise<on_f32<square_root>>},
      {"rsqrt approx {ftz} f32", kSm75, lanewise<on_f32<reciprocal_root>>},
      {"rsqrt approx f64", kSm75, lane_by_lane<fine_reciprocal_root>},
      {"rsqrt approx ftz f64", kSm75, lane_by_lane<on_upper_word<reciprocal_root_f64>>},
      {"sin approx {ftz} f32", kSm75, lanewise<on_f32<sine>>},
      {"cos approx {ftz} f32", kSm75, lanewise<on_f32<cosine>>},
      {"lg2 approx {ftz} f32", kSm75, lanewise<on_f32<binary_logarithm>>},
      {"ex2 approx {ftz} f32", kSm75, lanewise<on_f32<power_of_two>>},
      {"ex2 approx f16|f16x2", kSm75, lane_by_lane<kOnHalves<power_of_two>>},
      {"ex2 approx ftz bf16|bf16x2", kSm90, lane_by_lane<kOnHalves<power_of_two>>},
      {"tanh approx f32", kSm75, lanewise<on_f32<hyperbolic_tangent>>},
      {"tanh approx f16|f16x2|bf16@90|bf16x2@90", kSm75,
       lane_by_lane<kOnHalves<hyperbolic_tangent>>},
  };
}

}  // namespace gpusim::ptx::arithmetic
