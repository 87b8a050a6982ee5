// Hopper's rule for one element of a product of floats narrower than f64: one fused_sum().
#pragma once

#include <cstdint>

#include "sim/isa/tensor_core/fused_sum.h"
#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

constexpr FusedRule fused_rule(const Arithmetic& arithmetic) {
  if (arithmetic.a.bits != 8) return {arithmetic.accumulator};
  return {.result = arithmetic.accumulator, .kept_bits = 13, .result_fraction_bits = 13};
}

/// The new value of the accumulator's element `at`, whose old one is `addend`.
std::uint32_t fused_dot(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                        std::uint32_t addend);

}  // namespace gpusim::tensor_core
