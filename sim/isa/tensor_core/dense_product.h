// The product that one of Blackwell's instructions computes, on matrices that lie row after row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "gpusim/layout/tcgen05_descriptor.h"
#include "sim/isa/tensor_core/product.h"

namespace gpusim::tensor_core {

using Element = OperandType;
enum class Sum : std::uint8_t { kF16, kF32, kS32 };
enum class ScaleFormat : std::uint8_t { kNone, kUe8m0, kUe4m3 };

/// D = A * B + D. A row of `a` has 32 bytes or 16 8-bit floats; in a four-bit kind, 64 or 96
/// elements.
struct MatrixProduct {
  Element a_type = Element::kF16;
  Element b_type = Element::kF16;
  Sum sum = Sum::kF32;
  bool negate_a = false;  ///< For floats.
  bool negate_b = false;
  bool saturate = false;          ///< For integers.
  bool accumulates = true;        ///< If false, D's old contents are not read.
  unsigned addend_shift = 0;      ///< scale-input-d: D is first scaled by 2^-shift. At most 15.
  bool is_four_bit_kind = false;  ///< kind::mxf4 or mxf4nvf4, whose rounding differs.
  unsigned m = 0;                 ///< A multiple of 8, up to 128.
  unsigned n = 0;                 ///< A multiple of 8.
  unsigned k = 0;                 ///< Counts B's elements.
  /// m rows of k elements, or of k/2 if sparse. An element takes 4, 2 or 1 bytes; one of 4 or 6
  /// bits takes the low bits of a byte, whose others are ignored.
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;  ///< n rows of k elements, likewise.
  /// If sparse: for each element of `a`, its position along k. Element i is in the same eight
  /// positions as 2i.
  const std::uint8_t* selected = nullptr;
  ScaleFormat scale_format = ScaleFormat::kNone;  ///< Only a four-bit kind has ue4m3.
  /// For each row of A and of B; each covers k / scales positions. Only a four-bit kind has
  /// several.
  unsigned scales = 0;
  const std::uint8_t* a_scales = nullptr;  ///< m rows of `scales`.
  const std::uint8_t* b_scales = nullptr;  ///< n rows.
  /// An f16 is the low half of its word, and the high half is written as zero.
  std::array<Row*, 4> d{};
  /// If given, it is set where an element would differ without the floor of FusedRule.
  bool* floor_decided = nullptr;

  std::uint32_t& element(unsigned row, unsigned column) const {
    return d[row / kLanes][column][row % kLanes];
  }
  /// How many elements a row of `a` has.
  unsigned stored_k() const { return selected == nullptr ? k : k / 2; }
};

void multiply(const MatrixProduct& product);

}  // namespace gpusim::tensor_core
