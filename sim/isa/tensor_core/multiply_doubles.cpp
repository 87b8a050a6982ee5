#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/exact.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

using numeric::kF64;
using numeric::Rounding;

constexpr std::uint64_t kQuietBit = kF64.min_normal() / 2;

/// A multiplicand's tile, or one of the two registers of an accumulator's: a double for each lane.
using Doubles = std::array<double, kLanes>;
/// An accumulator's tile, row after row.
using Sums = std::array<double, kTileLines * kTileLines>;

Doubles doubles_at(const Row* rows, unsigned index) {
  Doubles values;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    values[lane] = std::bit_cast<double>(std::uint64_t{rows[2 * index + 1][lane]} << 32 |
                                         rows[2 * index][lane]);
  }
  return values;
}

Sums load_sums(const Row* rows) {
  const Doubles even = doubles_at(rows, 0);
  const Doubles odd = doubles_at(rows, 1);
  Sums sums;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    sums[2 * lane] = even[lane];
    sums[2 * lane + 1] = odd[lane];
  }
  return sums;
}

void store_sums(const Sums& sums, Row* rows) {
  const auto words = std::bit_cast<std::array<std::uint32_t, 4 * kLanes>>(sums);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (std::size_t row = 0; row < 4; ++row) rows[row][lane] = words[4 * lane + row];
  }
}

/// With the GPU's choice of NaN.
double multiply_add(double a, double b, double c, Rounding rounding) {
  for (const double operand : {b, c, a}) {
    if (std::isnan(operand)) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(operand) | kQuietBit);
    }
  }
  const std::uint64_t result = numeric::fused_multiply_add(kF64, rounding, a, b, c);
  return std::bit_cast<double>(kF64.is_nan(result) ? kF64.sign_bit() | kF64.infinity() | kQuietBit
                                                   : result);
}

template <class MultiplyAdd>
Sums chain(const Product& product, unsigned row, unsigned column, Sums sums, MultiplyAdd step) {
  for (unsigned along = 0; along < product.grid.depth; ++along) {
    const Doubles a = doubles_at(product.a, product.grid.a_tile(row, along));
    const Doubles b = doubles_at(product.b, product.grid.b_tile(column, along));
    for (std::size_t k = 0; k < kLanesPerTileLine; ++k) {
      for (std::size_t i = 0; i < kTileLines; ++i) {
        for (std::size_t j = 0; j < kTileLines; ++j) {
          double& sum = sums[i * kTileLines + j];
          sum = step(a[i * kLanesPerTileLine + k], b[j * kLanesPerTileLine + k], sum);
        }
      }
    }
  }
  return sums;
}

void multiply_tiles(const Arithmetic& arithmetic, const Product& product) {
  for_each_accumulator_tile(arithmetic, product, [&](unsigned row, unsigned column, Row* rows) {
    const Sums addends = load_sums(rows);
    if (arithmetic.rounding == Rounding::kNearestEven) {
      const Sums sums = chain(product, row, column, addends,
                              [](double a, double b, double c) { return std::fma(a, b, c); });
      if (std::none_of(sums.begin(), sums.end(), [](double sum) { return std::isnan(sum); })) {
        return store_sums(sums, rows);
      }
    }
    const auto exactly = [&](double a, double b, double c) {
      return multiply_add(a, b, c, arithmetic.rounding);
    };
    store_sums(chain(product, row, column, addends, exactly), rows);
  });
}

}  // namespace

void multiply_doubles(const Arithmetic& arithmetic, const Product& product) {
  widest<multiply_tiles>()(arithmetic, product);
}

}  // namespace gpusim::tensor_core
