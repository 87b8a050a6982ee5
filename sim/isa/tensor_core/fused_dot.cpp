#include "sim/isa/tensor_core/fused_dot.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cmath>

namespace gpusim::tensor_core {
namespace {

/// A double holds every operand, product and sum exactly.
struct Term {
  double value = 0;
  int exponent = 0;  // As encoded: neither a subnormal nor a product is normalised.
};

using Terms = boost::container::static_vector<Term, 1 + 32>;

Term term_of(Number type, std::uint32_t stored) {
  const std::uint32_t bits = stored >> (type.bits - type.format.width());
  return {numeric::widen(type.format, bits),
          numeric::unpack(type.format, bits).exponent + type.format.fraction_bits};
}

void append_products(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                     Terms& terms) {
  const unsigned bits = arithmetic.a.bits;
  const unsigned a_lane = at.row % kTileLines * kLanesPerTileLine;
  const unsigned b_lane = at.column % kTileLines * kLanesPerTileLine;
  const double sign = arithmetic.negate ? -1 : 1;
  for (unsigned step = 0; step < product.grid.depth; ++step) {
    const Row* a = product.a + product.grid.a_tile(at.row / kTileLines, step);
    const Row* b = product.b + product.grid.b_tile(at.column / kTileLines, step);
    for (unsigned quarter = 0; quarter < kLanesPerTileLine; ++quarter) {
      for (unsigned index = 0; index < 32 / bits; ++index) {
        const Term x = term_of(arithmetic.a, lane_element(a, bits, a_lane + quarter, index));
        const Term y = term_of(arithmetic.b, lane_element(b, bits, b_lane + quarter, index));
        terms.push_back({sign * x.value * y.value, x.exponent + y.exponent});
      }
    }
  }
}

/// Infinities and NaNs pass through as in any sum.
double aligned_sum(const Arithmetic& arithmetic, const Terms& terms) {
  int largest = exponent_floor(arithmetic);
  for (const Term& term : terms) {
    if (term.value != 0) largest = std::max(largest, term.exponent);
  }
  const double last_place = std::ldexp(1.0, largest - kept_bits(arithmetic));
  double sum = 0;
  for (const Term& term : terms) sum += std::trunc(term.value / last_place) * last_place;
  return sum;
}

/// Truncates, and yet overflows to infinity.
std::uint32_t to_single(const Arithmetic& arithmetic, double sum) {
  if (std::isnan(sum) || std::abs(sum) >= 0x1p128) return numeric::narrow(numeric::kF32, sum);
  const numeric::FloatFormat format{numeric::kF32.exponent_bits, result_fraction_bits(arithmetic)};
  return numeric::narrow(format, sum, numeric::Rounding::kTowardZero) << (32 - format.width());
}

}  // namespace

std::uint32_t fused_dot(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                        std::uint32_t addend) {
  const Number result = arithmetic.accumulator;
  // A NaN spreads to whole rows and stays there, so this saves much time.
  if (result.format.is_nan(addend)) return result.format.nan();
  Terms terms{term_of(result, addend)};
  append_products(arithmetic, product, at, terms);
  const double sum = aligned_sum(arithmetic, terms);
  const std::uint32_t bits =
      result.bits == 16 ? numeric::narrow(numeric::kF16, sum) : to_single(arithmetic, sum);
  return result.format.magnitude(bits) == 0 ? 0 : bits;  // Never -0.
}

}  // namespace gpusim::tensor_core
