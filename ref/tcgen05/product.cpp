#include "ref/tcgen05/product.h"

#include "ref/dot_product.h"

namespace gpusim::ref::tcgen05 {
namespace {

using Line = std::vector<std::uint32_t>;

bool is_zero_column(const ProductForm& form, std::uint64_t descriptor, unsigned n) {
  if ((descriptor >> 39 & 1) == 0) return false;
  const unsigned part = n / form.columns();
  const unsigned zeros = 1 + (descriptor >> 40 & 0xFF);
  const unsigned used = 1 + (descriptor >> 48 & 0xFF);
  const unsigned position = (n % form.columns() + (descriptor >> 8 * part & 0xFF)) % (zeros + used);
  const bool starts_with_zeros = (descriptor >> (32 + part) & 1) != 0;
  return starts_with_zeros ? position < zeros : position >= used;
}

/// The blocks of a pair each have half of B's columns.
Line column_of_b(const ProductForm& form, const ProductOperands& operands,
                 std::vector<Block>& group, unsigned n) {
  Line column(form.k);
  if (is_zero_column(form, operands.zero_columns, n)) return column;
  const unsigned share = form.n / form.blocks;
  const unsigned line = n % share + (operands.zero_columns >> 56 & 0x3F);
  const SharedMatrix matrix(operands.b_descriptor, form.b.is_mn_major);
  for (unsigned k = 0; k < form.k; ++k)
    column[k] = matrix.element(group[n / share].b, form.b.packing, line, k);
  return column;
}

/// The work of one lane of D, which reads only its own quarter of tensor memory.
class Lane {
 public:
  Lane(const ProductForm& form, const ProductOperands& operands, Block& block, unsigned lane,
       unsigned row)
      : form_(form), operands_(operands), block_(block), lane_(lane), row_(row) {}

  /// `b` starts at the column that goes with the lane's first cell.
  void multiply(const Line* b) {
    DotProduct dot{.a_type = form_.a.type,
                   .b_type = form_.b.type,
                   .d_type = form_.d_type,
                   .c_shift = operands_.input_shift,
                   .negate = form_.a.is_negated != form_.b.is_negated,
                   .saturate = form_.saturates,
                   .four_bit_kind = form_.is_four_bit(),
                   .scale_type = form_.scale_type};
    std::vector<unsigned> positions;
    for (unsigned i = 0; i < form_.stored_k(); ++i) {
      dot.a.push_back(element_of_a(i));
      positions.push_back(form_.is_sparse ? position_of(i) : i);
    }
    dot.a_scales = scales(operands_.a_scales, form_.a, row_, 4);
    for (unsigned column = 0; column < form_.columns(); ++column) {
      dot.b.clear();
      for (const unsigned k : positions) dot.b.push_back(b[column].at(k));
      dot.b_scales = scales(operands_.b_scales, form_.b, column, form_.n > 128 ? 8 : 4);
      std::uint32_t& sum = block_.memory.at({lane_, Cell::at(operands_.d).column + column});
      dot.c = operands_.accumulates ? sum : 0;
      sum = native_dot(dot);
    }
  }

 private:
  std::uint32_t element_of_a(unsigned index) const {
    const Packing packing = form_.a.packing;
    if (!operands_.a) {
      return SharedMatrix(operands_.a_descriptor, form_.a.is_mn_major)
          .element(block_.a, packing, row_, index);
    }
    return block_.memory.field({lane_, Cell::at(*operands_.a).column}, packing.slot_bits, index) >>
           packing.first_bit_in_slot();
  }

  /// With wide elements, lanes that are 8 apart each hold half of the metadata of both.
  unsigned metadata(unsigned index) const {
    const unsigned column = Cell::at(operands_.metadata).column;
    if (form_.a.packing.slot_bits <= 8) return block_.memory.field({lane_, column}, 4, index);
    const Cell holder{lane_ / 16 * 16 + index / 4 * 8 + lane_ % 8, column + form_.selector};
    return block_.memory.field(holder, 4, lane_ / 8 % 2 * 4 + index % 4);
  }

  /// Where along k a stored element of a sparse A belongs.
  unsigned position_of(unsigned index) const {
    if (form_.kind == "tf32") return 2 * index + (metadata(index) == 0b1110 ? 1 : 0);
    const unsigned together = form_.is_four_bit() ? 2 : 1;
    const unsigned piece = index / together;
    const unsigned chosen = metadata(piece / 2) >> piece % 2 * 2 & 3;
    return (piece / 2 * 4 + chosen) * together + index % together;
  }

  /// A line's scales that do not fit in one word go on `pitch` columns later.
  Line scales(std::uint32_t address, const Multiplicand& matrix, unsigned line,
              unsigned pitch) const {
    Line found;
    for (unsigned i = 0; i < form_.scales(); ++i) {
      const unsigned byte = matrix.first_scale_byte + i;
      const Cell cell{lane_ / 32 * 32 + line % 32,
                      Cell::at(address).column + line / 32 + byte / 4 * pitch};
      found.push_back(block_.memory.field(cell, 8, byte % 4));
    }
    return found;
  }

  const ProductForm& form_;
  const ProductOperands& operands_;
  Block& block_;
  unsigned lane_;
  unsigned row_;
};

}  // namespace

void multiply(const ProductForm& form, const ProductOperands& operands, std::vector<Block>& group) {
  std::vector<Line> b;
  for (unsigned n = 0; n < form.n; ++n) b.push_back(column_of_b(form, operands, group, n));
  for (unsigned rank = 0; rank < form.blocks; ++rank) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if ((operands.disabled_lanes[4 * rank + lane / 32] >> lane % 32 & 1) != 0) continue;
      if (!form.uses_half_the_lanes()) {
        // Fewer than 128 rows lie there several times, each time with other columns.
        Lane(form, operands, group[rank], lane, lane % form.rows())
            .multiply(&b[lane / form.rows() * form.columns()]);
      } else if (lane % 32 / 16 * 16 == Cell::at(operands.d).lane) {
        Lane(form, operands, group[rank], lane, lane / 32 * 16 + lane % 16).multiply(b.data());
      }
    }
    if (operands.shifts_a) shift_down(group[rank].memory, operands.a.value());
  }
}

}  // namespace gpusim::ref::tcgen05
