// Which element of a matrix a lane holds, for ldmatrix, mma, wmma and wgmma.
//
// A fragment is a list of tiles. A tile has 8 lines, and four consecutive lanes share each line:
// lane 6 has the third quarter of line 1. The A of mma.m16n8k16 is four tiles of f16, one to a
// register, with two elements in each lane:
//
//               k 0-7    k 8-15
//   rows 0-7    tile 0   tile 2      Element 5 of lane 6 is the second of its two in tile 2,
//   rows 8-15   tile 1   tile 3      so it is A[1][8 + 2 * 2 + 1] = A[1][13].
//
// The lines of A and of the accumulator are rows; those of B are columns. PTX leaves wmma's
// fragments open: these are Hopper's.
#pragma once

#include <algorithm>
#include <cstdint>

namespace gpusim {

/// A is m by k, B is k by n, and the accumulator (C and D) is m by n.
struct MmaShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  friend constexpr bool operator==(const MmaShape&, const MmaShape&) = default;
};

enum class MmaOperand : std::uint8_t { kA, kB, kAccumulator };

/// Whether neighbours in k, or neighbours in m (for B: in n), lie side by side.
enum class Contiguity : std::uint8_t { kKContig, kMnContig };

struct MatrixIndex {
  unsigned row = 0;
  unsigned column = 0;

  constexpr MatrixIndex transposed() const { return {column, row}; }
  friend constexpr bool operator==(const MatrixIndex&, const MatrixIndex&) = default;
};

inline constexpr unsigned kTileLines = 8;

namespace tile_detail {

inline constexpr unsigned kLanesPerTileLine = 4;

/// Element `index` of the `per_lane` that `lane` has of a tile, with the line as the row.
constexpr MatrixIndex tile_element(unsigned lane, unsigned index, unsigned per_lane) {
  return {lane / kLanesPerTileLine, lane % kLanesPerTileLine * per_lane + index};
}

/// A product's extent in tiles, and the order in which its fragments list them.
struct TileGrid {
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned depth = 0;

  constexpr unsigned a_tile(unsigned row, unsigned step) const {
    return (row / 2 * depth + step) * std::min(rows, 2U) + row % 2;
  }
  constexpr unsigned b_tile(unsigned column, unsigned step) const { return column * depth + step; }
  constexpr unsigned accumulator_tile(unsigned row, unsigned column) const {
    return column * rows + row;
  }
};

/// How many elements of a tile each lane has, if they are `bits` wide.
constexpr unsigned elements_per_lane(MmaOperand operand, unsigned bits) {
  return operand == MmaOperand::kAccumulator ? 2 : std::max(32 / bits, 1U);
}

/// For multiplicands that are `bits` wide.
constexpr TileGrid tile_grid(MmaShape shape, unsigned bits) {
  return {shape.m / kTileLines, shape.n / kTileLines,
          shape.k / (kLanesPerTileLine * elements_per_lane(MmaOperand::kA, bits))};
}

/// Whether Hopper computes this shape as the transposed product, as it does wmma's m8n32k16.
constexpr bool swaps_multiplicands(MmaShape shape) { return shape.m == 8 && shape.n == 32; }

}  // namespace tile_detail

/// What ldmatrix puts into, and stmatrix takes from, the low (0) or high (1) `half` of a register.
/// Row r of the matrix in register i is at the address that lane 8 * i + r gives.
constexpr MatrixIndex ldmatrix_element(unsigned lane, unsigned half, bool trans) {
  const MatrixIndex element = tile_detail::tile_element(lane, half, 2);
  return trans ? element.transposed() : element;
}

/// The operand's number of rows and of columns.
constexpr MatrixIndex matrix_extent(MmaShape shape, MmaOperand operand) {
  return {operand == MmaOperand::kB ? shape.k : shape.m,
          operand == MmaOperand::kA ? shape.k : shape.n};
}

/// How many different elements each lane has. wmma repeats an f16 multiplicand's to make 16.
constexpr unsigned fragment_size(MmaShape shape, MmaOperand operand) {
  const MatrixIndex extent = matrix_extent(shape, operand);
  return extent.row * extent.column / (kTileLines * tile_detail::kLanesPerTileLine);
}

/// Element `index` of `lane`'s fragment, counting from the low bits of its first register.
/// For wgmma, pass m = 16: warp w of the warpgroup has the rows from 16 * w.
constexpr MatrixIndex fragment_element(MmaShape shape, MmaOperand operand, unsigned bits,
                                       unsigned lane, unsigned index) {
  using namespace tile_detail;
  using enum MmaOperand;
  if (swaps_multiplicands(shape)) {
    const MmaOperand other = operand == kA ? kB : operand == kB ? kA : kAccumulator;
    return fragment_element({shape.n, shape.m, shape.k}, other, bits, lane, index).transposed();
  }
  const TileGrid grid = tile_grid(shape, bits);
  const unsigned per_lane = elements_per_lane(operand, bits);
  const unsigned tile = index % fragment_size(shape, operand) / per_lane;
  const MatrixIndex within = tile_element(lane, index % per_lane, per_lane);
  for (unsigned down = 0; down < (operand == kB ? grid.columns : grid.rows); ++down) {
    for (unsigned along = 0; along < (operand == kAccumulator ? grid.columns : grid.depth);
         ++along) {
      const unsigned listed = operand == kA   ? grid.a_tile(down, along)
                              : operand == kB ? grid.b_tile(down, along)
                                              : grid.accumulator_tile(down, along);
      if (listed != tile) continue;
      const MatrixIndex element{down * kTileLines + within.row,
                                along * kLanesPerTileLine * per_lane + within.column};
      return operand == kB ? element.transposed() : element;
    }
  }
  return {};
}

}  // namespace gpusim
