#include "ref/warp_product.h"

namespace gpusim::ref {
namespace {

/// A row of A or a column of B. Four lanes share it, and take turns at a register's worth each.
std::vector<std::uint32_t> line_of(const WarpProduct& product, WarpRegisters& lanes, unsigned line,
                                   unsigned lines, std::string_view type) {
  const unsigned per_register = 32 / product.element_bits;
  const unsigned low_padding = type == "e2m1" && product.element_bits == 8 ? 2 : 0;
  std::vector<std::uint32_t> elements;
  for (unsigned k = 0; k < product.k; ++k) {
    const unsigned turn = k / per_register;
    const Place registers{lanes[line % 8 * 4 + turn % 4], 4 * (turn / 4 * (lines / 8) + line / 8)};
    elements.push_back(registers.get({"b", product.element_bits}, k % per_register) >> low_padding);
  }
  return elements;
}

std::vector<std::uint32_t> scales_in(const BlockScales& scales, unsigned lane, unsigned count) {
  std::vector<std::uint32_t> bytes;
  for (unsigned i = 0; i < count; ++i) bytes.push_back(scales.data[lane].at(scales.byte_id + i));
  return bytes;
}

}  // namespace

WarpRegisters mma(WarpProduct product) {
  const Type sum = product.form.d_type == "f16" ? kB16 : kB32;
  WarpRegisters d = product.c;
  DotProduct dot = product.form;
  for (unsigned row = 0; row < 16; ++row) {
    dot.a = line_of(product, product.a, row, 16, dot.a_type);
    dot.a_scales =
        scales_in(product.a_scales, row % 8 * 4 + 2 * product.a_scales.thread_id + row / 8,
                  product.scale_count);
    for (unsigned column = 0; column < 8; ++column) {
      dot.b = line_of(product, product.b, column, 8, dot.b_type);
      dot.b_scales =
          scales_in(product.b_scales, column * 4 + product.b_scales.thread_id, product.scale_count);
      const Place registers{d[row % 8 * 4 + column / 2]};
      const unsigned index = row / 8 * 2 + column % 2;
      dot.c = registers.get(sum, index);
      registers.set(sum, index, product.dot(dot));
    }
  }
  return d;
}

}  // namespace gpusim::ref
