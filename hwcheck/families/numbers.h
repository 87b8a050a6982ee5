// The numbers that instructions compute with, and operands that are hard to compute with.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gpusim/dtype.h"
#include "hwcheck/fuzz/dice.h"
#include "hwcheck/fuzz/mnemonic.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim::hwcheck {

/// Any type of PTX. A tf32 counts as the f32 that holds it.
struct NumberType {
  /// `name` is a modifier such as "f16x2".
  explicit NumberType(std::string_view name);

  unsigned bits() const { return element_bits * packing; }
  std::uint64_t element_mask() const { return ~std::uint64_t{0} >> (64 - element_bits); }
  bool operator==(const NumberType&) const = default;

  unsigned element_bits = 0;
  unsigned packing = 1;
  DType dtype = DType::kU32;                   ///< Of an element, if it is a float.
  std::optional<numeric::FloatFormat> format;  ///< Likewise.
};

/// In the order of the modifiers.
std::vector<NumberType> types_in(const Mnemonic& op);

/// An extreme, a tie, a neighbour of a narrower type's limit, or now and then anything.
std::uint64_t hard_element(Dice& dice, const NumberType& type);

/// An operand of each type. Later ones often equal, cancel or just fail to change earlier ones.
std::vector<std::uint64_t> hard_operands(Dice& dice, const std::vector<NumberType>& types);

}  // namespace gpusim::hwcheck
