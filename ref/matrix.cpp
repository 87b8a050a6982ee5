#include "ref/matrix.h"

#include <Eigen/Core>

namespace gpusim::ref {
namespace {

using Matrix8x8 = Eigen::Matrix<std::uint16_t, 8, 8>;

// Four lanes in a row hold a row of the matrix, two neighbouring elements each.

Matrix8x8 from_fragment(WarpRegisters& lanes, unsigned index) {
  Matrix8x8 matrix;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned half = 0; half < 2; ++half) {
      matrix(lane / 4, lane % 4 * 2 + half) = Place{lanes[lane]}.get(kB16, 2 * index + half);
    }
  }
  return matrix;
}

void to_fragment(const Matrix8x8& matrix, WarpRegisters& lanes, unsigned index) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned half = 0; half < 2; ++half) {
      Place{lanes[lane]}.set(kB16, 2 * index + half, matrix(lane / 4, lane % 4 * 2 + half));
    }
  }
}

std::size_t element_index(const Tile& tile, unsigned row, unsigned column) {
  return tile.row_major ? row * tile.stride + column : column * tile.stride + row;
}

Eigen::MatrixXd load_tile(Memory& memory, const Tile& tile) {
  Eigen::MatrixXd matrix(tile.rows, tile.columns);
  for (unsigned row = 0; row < tile.rows; ++row) {
    for (unsigned column = 0; column < tile.columns; ++column) {
      const Word element =
          Place{memory, tile.offset}.get(tile.type, element_index(tile, row, column));
      matrix(row, column) = to_number(tile.type, element);
    }
  }
  return matrix;
}

void store_tile(Memory& memory, const Tile& tile, const Eigen::MatrixXd& matrix) {
  for (unsigned row = 0; row < tile.rows; ++row) {
    for (unsigned column = 0; column < tile.columns; ++column) {
      const Word element = from_number(tile.type, matrix(row, column));
      Place{memory, tile.offset}.set(tile.type, element_index(tile, row, column), element);
    }
  }
}

}  // namespace

void ldmatrix(unsigned matrices, bool transpose, Memory& shared,
              const std::vector<unsigned>& row_offsets, WarpRegisters& lanes) {
  for (unsigned index = 0; index < matrices; ++index) {
    Matrix8x8 matrix;
    for (unsigned row = 0; row < 8; ++row) {
      const Place from{shared, row_offsets[8 * index + row]};
      for (unsigned column = 0; column < 8; ++column) matrix(row, column) = from.get(kB16, column);
    }
    to_fragment(transpose ? Matrix8x8(matrix.transpose()) : matrix, lanes, index);
  }
}

void stmatrix(unsigned matrices, bool transpose, Memory& shared,
              const std::vector<unsigned>& row_offsets, WarpRegisters& lanes) {
  for (unsigned index = 0; index < matrices; ++index) {
    const Matrix8x8 held = from_fragment(lanes, index);
    const Matrix8x8 matrix = transpose ? Matrix8x8(held.transpose()) : held;
    for (unsigned row = 0; row < 8; ++row) {
      const Place to{shared, row_offsets[8 * index + row]};
      for (unsigned column = 0; column < 8; ++column) to.set(kB16, column, matrix(row, column));
    }
  }
}

void ldmatrix_bytes(unsigned matrices, unsigned rows, unsigned element_bits, Memory& shared,
                    const std::vector<unsigned>& row_offsets, WarpRegisters& lanes) {
  for (unsigned line = 0; line < matrices * rows; ++line) {
    const Word packed = Place{shared, row_offsets[line]}.get(kB128);
    for (unsigned i = 0; i < 16; ++i) {
      const unsigned row = rows == 16 ? i : line % rows;
      const unsigned column = rows == 16 ? line % rows : i;
      // Four lanes in a row hold a row of the matrix, and each register has eight rows.
      const unsigned reg = (line / rows * rows + row) / 8;
      Place{lanes[row % 8 * 4 + column / 4]}.set(
          kB8, 4 * reg + column % 4, (packed >> i * element_bits) % (1U << element_bits));
    }
  }
}

void stmatrix_bytes(unsigned matrices, Memory& shared, const std::vector<unsigned>& row_offsets,
                    WarpRegisters& lanes) {
  for (unsigned line = 0; line < 8 * matrices; ++line) {
    const unsigned column = line % 8;
    for (unsigned row = 0; row < 16; ++row) {
      const Place held{lanes[row % 8 * 4 + column / 2]};
      Place{shared, row_offsets[line]}.set(kB8, row,
                                           held.get(kB8, line / 8 * 4 + row / 8 * 2 + column % 2));
    }
  }
}

void movmatrix(WarpRegisters& lanes) { to_fragment(from_fragment(lanes, 0).transpose(), lanes, 0); }

void wmma(Memory& memory, const Tile& a, const Tile& b, const Tile& c, const Tile& d) {
  store_tile(memory, d,
             load_tile(memory, a).lazyProduct(load_tile(memory, b)) + load_tile(memory, c));
}

}  // namespace gpusim::ref
