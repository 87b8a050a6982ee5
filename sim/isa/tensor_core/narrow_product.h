// sm_120's mma on floats of 8 bits or fewer: a MatrixProduct of 16 by 8, on fragments.
#pragma once

#include <array>
#include <cstdint>

#include "sim/isa/tensor_core/dense_product.h"

namespace gpusim::tensor_core {

struct NarrowProduct {
  static constexpr unsigned kRows = 16;
  static constexpr unsigned kColumns = 8;

  Element a_type = Element::kE4m3;
  Element b_type = Element::kE4m3;
  Sum sum = Sum::kF32;
  std::uint8_t k = 0;  ///< With 64, a byte has two elements. Otherwise it has one, and padding.
  ScaleFormat scale_format = ScaleFormat::kNone;
  std::uint8_t scales = 0;

  constexpr bool is_four_bit_kind() const { return k == 64; }
};

/// As MatrixProduct takes them.
using NarrowScales = std::array<std::uint8_t, 4 * NarrowProduct::kRows>;

/// The bits of a byte that are no part of its element. An e2m1 lies in the middle.
constexpr std::uint8_t padding_of(Element type) {
  if (type == Element::kE2m1) return 0b1100'0011;
  return type == Element::kE2m3 || type == Element::kE3m2 ? 0b1100'0000 : 0;
}

/// Ignores the padding.
void multiply_narrow(const NarrowProduct& form, const Row* a, const NarrowScales& a_scales,
                     const Row* b, const NarrowScales& b_scales, Row* accumulator);

}  // namespace gpusim::tensor_core
