// How the tensor cores of Hopper and Blackwell add floats narrower than f64.
//
// An element and all of its products are summed in one step. Each is cut off a fixed number of
// bits below the largest exponent among them, and the sum is rounded once. With f16 operands:
//
//   1 + 2^-24 + 2^-24                 = 1 + 2^-23   though adding in turn would give 1
//   1 + 2^-26 + ... + 2^-26 (8 times) = 1           since only 25 bits are kept
#pragma once

#include <boost/container/static_vector.hpp>
#include <cstdint>

#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

/// What differs from one instruction to another.
struct FusedRule {
  Number result;
  int kept_bits = 25;  ///< How many bits each term keeps below the largest exponent.
  /// The largest exponent counts as at least this.
  int exponent_floor = result.bits == 16 ? -21 : -133;
  /// How many fraction bits an f32 result has before zeros follow.
  std::uint8_t result_fraction_bits = numeric::kF32.fraction_bits;
};

/// A double holds every operand, product and sum exactly.
struct Term {
  double value = 0;
  int exponent = 0;  ///< As encoded: neither a subnormal nor a product is normalised.

  friend Term operator*(Term x, Term y) { return {x.value * y.value, x.exponent + y.exponent}; }
};

using Terms = boost::container::static_vector<Term, 1 + 32>;

Term term_of(numeric::FloatFormat format, std::uint32_t bits);

/// The bits of the result. A term whose exponent is to count though its value is zero, because its
/// parts cancelled, passes that exponent as the rule's floor.
std::uint32_t fused_sum(const FusedRule& rule, const Terms& terms);

}  // namespace gpusim::tensor_core
