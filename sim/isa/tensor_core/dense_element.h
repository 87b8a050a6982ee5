// Blackwell's rule for one element of a MatrixProduct.
//
// Floats take one fused_sum(). Its terms are the products, each times both of its scales. The
// four-bit kinds first add each 16 products exactly, and align those sums by their scales alone.
// Integers add exactly, and then wrap or saturate.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "sim/isa/tensor_core/dense_product.h"
#include "sim/isa/tensor_core/fused_sum.h"

namespace gpusim::tensor_core {

/// How many of A's elements a four-bit kind adds exactly.
inline constexpr unsigned kExactGroup = 16;

/// An element narrower than a byte takes the low bits of one, and a tf32 the high bits of a word.
constexpr Number number_of(Element type) {
  switch (type) {
    case Element::kF16:
      return kHalf;
    case Element::kBf16:
      return {16, false, numeric::kBf16};
    case Element::kTf32:
      return {32, false, numeric::kTf32};
    case Element::kE4m3:
      return {8, false, numeric::kE4m3};
    case Element::kE5m2:
      return {8, false, numeric::kE5m2};
    case Element::kE2m3:
      return {8, false, numeric::kE2m3};
    case Element::kE3m2:
      return {8, false, numeric::kE3m2};
    case Element::kE2m1:
      return {8, false, numeric::kE2m1};
    case Element::kU8:
    case Element::kS8:
      break;
  }
  return {8, type == Element::kS8};
}

constexpr FusedRule fused_rule(const MatrixProduct& product) {
  if (product.is_four_bit_kind) return {.result = kSingle, .kept_bits = 35, .exponent_floor = -139};
  return {product.sum == Sum::kF16 ? kHalf : kSingle};
}

constexpr double two_to_the(int exponent) {
  return std::bit_cast<double>(numeric::kF64.one() + exponent * numeric::kF64.min_normal());
}

inline Term scale_term(ScaleFormat format, std::uint8_t bits) {
  if (format == ScaleFormat::kUe4m3) return term_of(numeric::kE4m3, numeric::kE4m3.magnitude(bits));
  const int exponent = bits - numeric::kF32.bias();
  return {bits == 0xFF ? std::numeric_limits<double>::quiet_NaN() : two_to_the(exponent), exponent};
}

/// The new value of D's element `at`.
std::uint32_t dense_element(const MatrixProduct& product, MatrixIndex at);

}  // namespace gpusim::tensor_core
