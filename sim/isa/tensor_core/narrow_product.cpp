#include "sim/isa/tensor_core/narrow_product.h"

#include <cstring>

namespace gpusim::tensor_core {
namespace {

constexpr unsigned kLineBytes = sizeof(Row) / kTileLines;

using NarrowMatrix = std::array<std::uint8_t, NarrowProduct::kRows * 64>;

/// Lays the lines of a multiplicand one after the other, an element to a byte. B's tiles are in
/// the order of those of an A with eight rows.
void gather_lines(const NarrowProduct& form, Element type, const Row* tiles, unsigned lines,
                  NarrowMatrix& matrix) {
  const unsigned per_tile = form.is_four_bit_kind() ? 2 * kLineBytes : kLineBytes;
  const TileGrid grid{lines / kTileLines, 1, form.k / per_tile};
  std::uint8_t* to = matrix.data();
  for (unsigned line = 0; line < lines; ++line) {
    for (unsigned step = 0; step < grid.depth; ++step, to += per_tile) {
      const Row& tile = tiles[grid.a_tile(line / kTileLines, step)];
      std::array<std::uint8_t, kLineBytes> bytes;
      std::memcpy(bytes.data(), &tile[line % kTileLines * kLanesPerTileLine], kLineBytes);
      if (form.is_four_bit_kind()) {
        for (std::size_t i = 0; i < kLineBytes; ++i) {
          to[2 * i] = bytes[i];
          to[2 * i + 1] = bytes[i] >> 4;
        }
      } else if (type == Element::kE2m1) {
        for (std::size_t i = 0; i < kLineBytes; ++i) to[i] = bytes[i] >> 2;
      } else {
        std::memcpy(to, bytes.data(), kLineBytes);
      }
    }
  }
}

/// Calls `visit(lane, index, word)` for each element of the accumulator.
template <class Visit>
void for_each_sum(const MatrixProduct& product, Visit visit) {
  for (unsigned index = 0; index < 4; ++index) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const MatrixIndex at = tile_detail::tile_element(lane, index % 2, 2);
      visit(lane, index, product.element(index / 2 * kTileLines + at.row, at.column));
    }
  }
}

template <unsigned kBits>
void multiply_into(const MatrixProduct& product, Row* accumulator) {
  for_each_sum(product, [&](unsigned lane, unsigned index, std::uint32_t& word) {
    word = lane_element(accumulator, kBits, lane, index);
  });
  multiply(product);
  for_each_sum(product, [&](unsigned lane, unsigned index, std::uint32_t word) {
    set_lane_element(accumulator, kBits, lane, index, word);
  });
}

}  // namespace

void multiply_narrow(const NarrowProduct& form, const Row* a, const NarrowScales& a_scales,
                     const Row* b, const NarrowScales& b_scales, Row* accumulator) {
  NarrowMatrix left, right;
  gather_lines(form, form.a_type, a, NarrowProduct::kRows, left);
  gather_lines(form, form.b_type, b, NarrowProduct::kColumns, right);
  std::array<Row, NarrowProduct::kColumns> sums;
  const MatrixProduct product{.a_type = form.a_type,
                              .b_type = form.b_type,
                              .sum = form.sum,
                              .is_four_bit_kind = form.is_four_bit_kind(),
                              .m = NarrowProduct::kRows,
                              .n = NarrowProduct::kColumns,
                              .k = form.k,
                              .a = reinterpret_cast<const std::byte*>(left.data()),
                              .b = reinterpret_cast<const std::byte*>(right.data()),
                              .scale_format = form.scale_format,
                              .scales = form.scales,
                              .a_scales = a_scales.data(),
                              .b_scales = b_scales.data(),
                              .d = {sums.data()}};
  (form.sum == Sum::kF16 ? multiply_into<16> : multiply_into<32>)(product, accumulator);
}

}  // namespace gpusim::tensor_core
