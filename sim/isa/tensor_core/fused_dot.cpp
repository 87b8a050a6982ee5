#include "sim/isa/tensor_core/fused_dot.h"

namespace gpusim::tensor_core {
namespace {

Term stored_term(Number type, std::uint32_t stored) {
  return term_of(type.format, stored >> (type.bits - type.format.width()));
}

void append_products(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                     Terms& terms) {
  const unsigned bits = arithmetic.a.bits;
  const unsigned a_lane = at.row % kTileLines * kLanesPerTileLine;
  const unsigned b_lane = at.column % kTileLines * kLanesPerTileLine;
  const Term sign{arithmetic.negate ? -1.0 : 1.0};
  for (unsigned step = 0; step < product.grid.depth; ++step) {
    const Row* a = product.a + product.grid.a_tile(at.row / kTileLines, step);
    const Row* b = product.b + product.grid.b_tile(at.column / kTileLines, step);
    for (unsigned quarter = 0; quarter < kLanesPerTileLine; ++quarter) {
      for (unsigned index = 0; index < 32 / bits; ++index) {
        const Term x = stored_term(arithmetic.a, lane_element(a, bits, a_lane + quarter, index));
        const Term y = stored_term(arithmetic.b, lane_element(b, bits, b_lane + quarter, index));
        terms.push_back(sign * x * y);
      }
    }
  }
}

}  // namespace

std::uint32_t fused_dot(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                        std::uint32_t addend) {
  const Number result = arithmetic.accumulator;
  // A NaN spreads to whole rows and stays there, so this saves much time.
  if (result.format.is_nan(addend)) return result.format.nan();
  Terms terms{term_of(result.format, addend)};
  append_products(arithmetic, product, at, terms);
  return fused_sum(fused_rule(arithmetic), terms);
}

}  // namespace gpusim::tensor_core
