#include "sim/isa/tensor_core/fused_sum.h"

#include <algorithm>
#include <cmath>

namespace gpusim::tensor_core {
namespace {

/// Infinities and NaNs pass through as in any sum.
double aligned_sum(const FusedRule& rule, const Terms& terms) {
  int largest = rule.exponent_floor;
  for (const Term& term : terms) {
    if (term.value != 0) largest = std::max(largest, term.exponent);
  }
  const double last_place = std::ldexp(1.0, largest - rule.kept_bits);
  double sum = 0;
  for (const Term& term : terms) sum += std::trunc(term.value / last_place) * last_place;
  return sum;
}

/// Truncates, and yet overflows to infinity.
std::uint32_t to_single(const FusedRule& rule, double sum) {
  if (std::isnan(sum) || std::abs(sum) >= 0x1p128) return numeric::narrow(numeric::kF32, sum);
  const numeric::FloatFormat format{numeric::kF32.exponent_bits, rule.result_fraction_bits};
  return numeric::narrow(format, sum, numeric::Rounding::kTowardZero) << (32 - format.width());
}

}  // namespace

Term term_of(numeric::FloatFormat format, std::uint32_t bits) {
  return {numeric::widen(format, bits),
          numeric::unpack(format, bits).exponent + format.fraction_bits};
}

std::uint32_t fused_sum(const FusedRule& rule, const Terms& terms) {
  const double sum = aligned_sum(rule, terms);
  const std::uint32_t bits =
      rule.result.bits == 16 ? numeric::narrow(numeric::kF16, sum) : to_single(rule, sum);
  return rule.result.format.magnitude(bits) == 0 ? 0 : bits;  // Never -0.
}

}  // namespace gpusim::tensor_core
