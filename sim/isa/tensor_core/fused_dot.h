// Hopper's rule for one element of a product of floats narrower than f64.
//
// The element and all of its products are summed in one step. Each is cut off a fixed number of
// bits below the largest exponent among them, and the sum is rounded once. With f16 operands:
//
//   1 + 2^-24 + 2^-24                 = 1 + 2^-23   though adding in turn would give 1
//   1 + 2^-26 + ... + 2^-26 (8 times) = 1           since only 25 bits are kept
#pragma once

#include <cstdint>

#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

/// How many bits each term keeps below the largest exponent.
constexpr int kept_bits(const Arithmetic& arithmetic) { return arithmetic.a.bits == 8 ? 13 : 25; }

/// The largest exponent counts as at least this.
constexpr int exponent_floor(const Arithmetic& arithmetic) {
  return arithmetic.accumulator.bits == 16 ? -21 : -133;
}

/// How many fraction bits an f32 result has before zeros follow.
constexpr std::uint8_t result_fraction_bits(const Arithmetic& arithmetic) {
  return arithmetic.a.bits == 8 ? 13 : numeric::kF32.fraction_bits;
}

/// The new value of the accumulator's element `at`, whose old one is `addend`.
std::uint32_t fused_dot(const Arithmetic& arithmetic, const Product& product, MatrixIndex at,
                        std::uint32_t addend);

}  // namespace gpusim::tensor_core
