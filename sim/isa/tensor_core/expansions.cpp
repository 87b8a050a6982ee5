#include "sim/isa/tensor_core/expansions.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "gpusim/layout/quad_pair.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

float float_from(unsigned bits, std::uint32_t stored) {
  return bits == 16 ? numeric::float_from_f16(stored) : std::bit_cast<float>(stored);
}

std::uint32_t stored_as(unsigned bits, float value) {
  if (bits == 16) return numeric::f16_from_float(value);
  return numeric::blend(std::isnan(value), numeric::kF32.nan(),
                        std::bit_cast<std::uint32_t>(value));
}

using HalfTable = std::array<std::uint16_t, 256>;

HalfTable tabulate_halves(numeric::FloatFormat format) {
  HalfTable table;
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    table[bits] = numeric::narrow(numeric::kF16, numeric::widen(format, bits));
  }
  return table;
}

const HalfTable kFromE4m3 = tabulate_halves(numeric::kE4m3);
const HalfTable kFromE5m2 = tabulate_halves(numeric::kE5m2);

/// Widens the two 8-bit floats in the low (0) or high (1) `half` of each word.
void widen_bytes(Number type, const Row* from, unsigned rows, unsigned half, Row* to) {
  const HalfTable& table = type.format == numeric::kE4m3 ? kFromE4m3 : kFromE5m2;
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const std::uint32_t pair = from[row][lane] >> 16 * half;
      to[row][lane] = table[pair & 0xFF] | std::uint32_t{table[pair >> 8 & 0xFF]} << 16;
    }
  }
}

/// Rounding an f16 sum through f32 is harmless, because f32 has more than twice the bits.
template <unsigned kBits>
void add_accumulators(const Row* from, unsigned tiles, Row* to) {
  for (unsigned index = 0; index < 2 * tiles; ++index) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const float sum = float_from(kBits, lane_element(from, kBits, lane, index)) +
                        float_from(kBits, lane_element(to, kBits, lane, index));
      set_lane_element(to, kBits, lane, index, stored_as(kBits, sum));
    }
  }
}

/// In place, and therefore from the end.
void widen_accumulator(Row* rows, unsigned tiles) {
  for (unsigned index = 2 * tiles; index-- > 0;) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      rows[index][lane] = stored_as(32, float_from(16, lane_element(rows, 16, lane, index)));
    }
  }
}

void narrow_accumulator(Row* rows, unsigned tiles) {
  for (unsigned index = 0; index < 2 * tiles; ++index) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      set_lane_element(rows, 16, lane, index, stored_as(16, float_from(32, rows[index][lane])));
    }
  }
}

/// The four 8 by 8 (or 8 by 4) matrices of a warp.
using QuadPairMatrices =
    std::array<std::array<std::array<float, kTileLines>, kTileLines>, kQuadPairs>;

template <class Rule>
QuadPairMatrices gather(const Row* rows, unsigned bits, unsigned elements, Rule rule) {
  QuadPairMatrices matrices{};
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned index = 0; index < elements; ++index) {
      const MatrixIndex at = rule(lane, index);
      matrices[quad_pair(lane)][at.row][at.column] =
          float_from(bits, lane_element(rows, bits, lane, index));
    }
  }
  return matrices;
}

QuadPairMatrices gather_multiplicand(const Row* rows, Contiguity contiguity) {
  return gather(rows, 16, 4, [contiguity](unsigned lane, unsigned index) {
    return quad_pair_multiplicand(contiguity, lane, index);
  });
}

}  // namespace

void multiply_stepwise(const Arithmetic& arithmetic, const Product& product) {
  const TileGrid grid = product.grid;
  const TileGrid one_step{grid.rows, grid.columns, 1};
  std::array<Row, kMaxRowTiles> a;
  std::array<Row, kMaxColumnTiles> b;
  for (unsigned step = 0; step < grid.depth; ++step) {
    for (unsigned row = 0; row < grid.rows; ++row) {
      a[one_step.a_tile(row, 0)] = product.a[grid.a_tile(row, step)];
    }
    for (unsigned column = 0; column < grid.columns; ++column) {
      b[one_step.b_tile(column, 0)] = product.b[grid.b_tile(column, step)];
    }
    multiply_floats(arithmetic, {one_step, a.data(), b.data(), product.accumulator});
  }
}

void multiply_as_halves(const Arithmetic& arithmetic, const Product& product) {
  const TileGrid grid = product.grid;
  std::array<Row, 4> a;
  std::array<Row, 2> b;
  std::array<Row, 4> sums{};
  for (unsigned half = 0; half < 2; ++half) {
    widen_bytes(arithmetic.a, product.a, grid.rows * grid.depth, half, a.data());
    widen_bytes(arithmetic.b, product.b, grid.depth, half, b.data());
    multiply_floats({kHalf, kHalf, arithmetic.accumulator},
                    {grid, a.data(), b.data(), sums.data()});
  }
  const auto add = arithmetic.accumulator.bits == 16 ? add_accumulators<16> : add_accumulators<32>;
  add(sums.data(), grid.rows, product.accumulator);
}

void multiply_changing_accumulator(const Arithmetic& arithmetic, const Product& product) {
  const unsigned tiles = product.grid.rows * product.grid.columns;
  const bool from_half = arithmetic.accumulator.bits == 16;
  if (from_half) widen_accumulator(product.accumulator, tiles);
  multiply_floats({arithmetic.a, arithmetic.b, kSingle}, product);
  if (!from_half) narrow_accumulator(product.accumulator, tiles);
}

void multiply_quad_pairs(const QuadPairProduct& form, const Row* a, const Row* b,
                         Row* accumulator) {
  const QuadPairMatrices left = gather_multiplicand(a, form.a);
  const QuadPairMatrices right = gather_multiplicand(b, form.b);
  const QuadPairMatrices addends =
      gather(accumulator, form.c_bits, kTileLines, [&form](unsigned lane, unsigned index) {
        return quad_pair_accumulator(form.c_bits, lane, index);
      });
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned index = 0; index < kTileLines; ++index) {
      const MatrixIndex at = quad_pair_accumulator(form.d_bits, lane, index);
      const auto& x = left[quad_pair(lane)][at.row];
      const auto& y = right[quad_pair(lane)][at.column];
      const float c = addends[quad_pair(lane)][at.row][at.column];
      // The products are exact, so only the order of the additions shows.
      const float d = form.d_bits == 16
                          ? c + (x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3])
                          : c + (0.0F + x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]);
      set_lane_element(accumulator, form.d_bits, lane, index, stored_as(form.d_bits, d));
    }
  }
}

}  // namespace gpusim::tensor_core
