#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>

#include "sim/base/simd.h"
#include "sim/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

using numeric::kF64;
using numeric::Rounding;

constexpr std::uint64_t kQuietBit = kF64.min_normal() / 2;

std::uint64_t double_at(const Row* rows, unsigned index, unsigned lane) {
  return std::uint64_t{rows[2 * index + 1][lane]} << 32 | rows[2 * index][lane];
}

std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
  const double result =
      std::fma(std::bit_cast<double>(a), std::bit_cast<double>(b), std::bit_cast<double>(c));
  if (!std::isnan(result)) return std::bit_cast<std::uint64_t>(result);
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
              sum);
        }
        rows[2 * index][lane] = static_cast<std::uint32_t>(sum);
        rows[2 * index + 1][lane] = static_cast<std::uint32_t>(sum >> 32);
      }
    }
  });
}

int host_mode(Rounding rounding) {
  if (rounding == Rounding::kTowardZero) return FE_TOWARDZERO;
  return rounding == Rounding::kDown ? FE_DOWNWARD : FE_UPWARD;
}

}  // namespace

void multiply_doubles(const Arithmetic& arithmetic, const Product& product) {
  // The operands come from memory and the results go there, so the compiler cannot move the
  // arithmetic across the calls that change the mode.
  const bool directed = arithmetic.rounding != Rounding::kNearestEven;
  if (directed) std::fesetround(host_mode(arithmetic.rounding));
  widest<multiply>()(arithmetic, product);
  if (directed) std::fesetround(FE_TONEAREST);
}

}  // namespace gpusim::tensor_core
