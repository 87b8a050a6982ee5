#include "ref/float_arithmetic.h"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <limits>

namespace gpusim::ref {
namespace {

constexpr Word kArithmeticNan = 0x7FFFFFFF;
constexpr float kSmallestNormal = std::numeric_limits<float>::min();

float as_input(const FloatModifiers& modifiers, float value) {
  const bool flushes = modifiers.flush && std::abs(value) < kSmallestNormal;
  return flushes ? std::copysign(0.0F, value) : value;
}

/// The host's own, in another rounding mode. `volatile` keeps it between the changes of mode.
float host_multiply_add(Rounding rounding, float a, float b, float c) {
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const volatile float first = a;
  std::fesetround(kModes.at(static_cast<std::size_t>(rounding)));
  const volatile float result = std::fma(first, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

}  // namespace

Word add(const FloatModifiers& modifiers, float a, float b) {
  return multiply_add(modifiers, a, 1, b);
}

Word multiply(const FloatModifiers& modifiers, float a, float b) {
  return multiply_add(modifiers, a, b, std::signbit(a) == std::signbit(b) ? 0.0F : -0.0F);
}

Word multiply_add(const FloatModifiers& modifiers, float a, float b, float c) {
  for (float* input : {&a, &b, &c}) *input = as_input(modifiers, *input);
  float result = host_multiply_add(modifiers.rounding, a, b, c);
  if (modifiers.flush && std::abs(result) == kSmallestNormal) {
    // The GPU flushes what would be smaller than that if the exponent had no lower limit.
    if (std::abs(a) > std::abs(b)) std::swap(a, b);
    if (std::abs(host_multiply_add(modifiers.rounding, 2 * a, b, 2 * c)) < 2 * kSmallestNormal)
      result /= 2;
  }
  result = as_input(modifiers, result);
  if (modifiers.saturate) result = result > 0 ? std::min(result, 1.0F) : 0;
  return std::isnan(result) ? kArithmeticNan : from_number(kF32, result);
}

Word extreme(const FloatModifiers& modifiers, Op op, const std::vector<float>& values) {
  Word best = kArithmeticNan;
  for (const float value : values) {
    if (std::isnan(value) && modifiers.keeps_nan) return kArithmeticNan;
    const float input = as_input(modifiers, modifiers.absolute ? std::abs(value) : value);
    best = reduce({op, kF32}, best, from_number(kF32, input));
  }
  return best;
}

}  // namespace gpusim::ref
