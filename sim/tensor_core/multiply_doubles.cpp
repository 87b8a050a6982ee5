#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/base/simd.h"
#include "sim/numeric/exact.h"
#include "sim/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

using numeric::kF64;
using numeric::Rounding;

constexpr std::uint64_t kQuietBit = kF64.min_normal() / 2;

std::uint64_t double_at(const Row* rows, unsigned index, unsigned lane) {
  return std::uint64_t{rows[2 * index + 1][lane]} << 32 | rows[2 * index][lane];
}

std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c, Rounding rounding) {
  const auto x = std::bit_cast<double>(a);
  const auto y = std::bit_cast<double>(b);
  const auto z = std::bit_cast<double>(c);
  const std::uint64_t result = rounding == Rounding::kNearestEven
                                   ? std::bit_cast<std::uint64_t>(std::fma(x, y, z))
                                   : numeric::fused_multiply_add(kF64, rounding, x, y, z);
  if (!kF64.is_nan(result)) return result;
  for (const std::uint64_t operand : {b, c, a}) {
    if (kF64.is_nan(operand)) return operand | kQuietBit;
  }
  return kF64.sign_bit() | kF64.infinity() | kQuietBit;
}

void multiply(const Arithmetic& arithmetic, const Product& product) {
  const TileGrid grid = product.grid;
  for_each_accumulator_tile(arithmetic, product, [&](unsigned row, unsigned column, Row* rows) {
    for (unsigned index = 0; index < 2; ++index) {
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        const MatrixIndex at = tile_element(lane, index, 2);
        std::uint64_t sum = double_at(rows, index, lane);
        for (unsigned k = 0; k < grid.depth * kLanesPerTileLine; ++k) {
          const unsigned step = k / kLanesPerTileLine;
          const unsigned quarter = k % kLanesPerTileLine;
          sum = multiply_add(
              double_at(product.a, grid.a_tile(row, step), at.row * kLanesPerTileLine + quarter),
              double_at(product.b, grid.b_tile(column, step),
                        at.column * kLanesPerTileLine + quarter),
              sum, arithmetic.rounding);
        }
        rows[2 * index][lane] = static_cast<std::uint32_t>(sum);
        rows[2 * index + 1][lane] = static_cast<std::uint32_t>(sum >> 32);
      }
    }
  });
}

}  // namespace

void multiply_doubles(const Arithmetic& arithmetic, const Product& product) {
  widest<multiply>()(arithmetic, product);
}

}  // namespace gpusim::tensor_core
