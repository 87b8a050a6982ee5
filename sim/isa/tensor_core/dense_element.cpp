#include "sim/isa/tensor_core/dense_element.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpusim::tensor_core {
namespace {

Term element_term(Element element, const std::byte* elements, unsigned index) {
  const Number type = number_of(element);
  std::uint32_t bits = 0;
  std::memcpy(&bits, elements + index * type.bits / 8, type.bits / 8);
  if (element == Element::kU8) return {static_cast<double>(bits)};
  if (element == Element::kS8) return {static_cast<double>(static_cast<std::int8_t>(bits))};
  return term_of(type.format, element == Element::kTf32 ? bits >> numeric::kTf32Shift : bits);
}

/// The row of A and the row of B that meet in one element of D.
struct Factors {
  const MatrixProduct& product;
  MatrixIndex at;

  /// Of A's stored element `index` and its partner.
  Term unscaled(unsigned index) const {
    const unsigned in_a = at.row * product.stored_k() + index;
    const unsigned position = product.selected == nullptr ? index : product.selected[in_a];
    return element_term(product.a_type, product.a, in_a) *
           element_term(product.b_type, product.b, at.column * product.k + position);
  }

  /// What that product is multiplied by: both scales and both signs.
  Term factor(unsigned index) const {
    const Term sign{product.negate_a == product.negate_b ? 1.0 : -1.0};
    if (product.scale_format == ScaleFormat::kNone) return sign;
    const unsigned block = index * product.scales / product.stored_k();
    return sign *
           scale_term(product.scale_format, product.a_scales[at.row * product.scales + block]) *
           scale_term(product.scale_format, product.b_scales[at.column * product.scales + block]);
  }
};

std::uint32_t integer_element(const Factors& factors, std::uint32_t addend) {
  double dot = 0;
  for (unsigned index = 0; index < factors.product.stored_k(); ++index) {
    dot += factors.unscaled(index).value;
  }
  return integer_sum(addend, static_cast<std::int32_t>(dot), factors.product.saturate);
}

void append_groups(const Factors& factors, FusedRule& rule, Terms& terms) {
  for (unsigned first = 0; first < factors.product.stored_k(); first += kExactGroup) {
    const Term factor = factors.factor(first);
    Term group;
    for (unsigned index = first; index < first + kExactGroup; ++index) {
      const double value = factors.unscaled(index).value;
      group.value += value;
      if (value * factor.value != 0) {
        rule.exponent_floor = std::max(rule.exponent_floor, factor.exponent);
      }
    }
    terms.push_back(group * factor);
  }
}

}  // namespace

std::uint32_t dense_element(const MatrixProduct& product, MatrixIndex at) {
  const Factors factors{product, at};
  std::uint32_t addend = product.accumulates ? product.element(at.row, at.column) : 0;
  if (product.sum == Sum::kS32) return integer_element(factors, addend);

  constexpr int kNoFloor = -400;
  FusedRule rule = fused_rule(product);
  const int floor = std::exchange(rule.exponent_floor, kNoFloor);
  const numeric::FloatFormat format = rule.result.format;
  if (product.sum == Sum::kF16) addend &= 0xFFFF;
  // A NaN spreads to whole rows and stays there, so this saves much time.
  if (format.is_nan(addend)) return format.nan();
  const int shift = -static_cast<int>(product.addend_shift);
  Terms terms{term_of(format, addend) * Term{two_to_the(shift), shift}};
  if (product.is_four_bit_kind) {
    append_groups(factors, rule, terms);
  } else {
    const Term factor = factors.factor(0);
    for (unsigned index = 0; index < product.stored_k(); ++index) {
      terms.push_back(factors.unscaled(index) * factor);
    }
  }
  const FusedRule without_floor = rule;
  rule.exponent_floor = std::max(rule.exponent_floor, floor);
  const std::uint32_t result = fused_sum(rule, terms);
  if (product.floor_decided != nullptr && result != fused_sum(without_floor, terms))
    *product.floor_decided = true;
  return result;
}

}  // namespace gpusim::tensor_core
