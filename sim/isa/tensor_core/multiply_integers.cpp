#include <array>
#include <bit>
#include <cstdint>

#include "sim/core/base/simd.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

/// The sums of products for one tile of the accumulator, row after row. They cannot overflow.
using Dots = std::array<std::int32_t, kTileLines * kTileLines>;

/// Element `index` of a word. Flipping the sign bit and taking it off again extends it.
template <unsigned kBits>
std::int32_t integer_in(std::uint32_t word, unsigned index, bool is_signed) {
  const std::int32_t sign = is_signed ? 1 << (kBits - 1) : 0;
  return (static_cast<std::int32_t>(word >> index * kBits & ((1U << kBits) - 1)) ^ sign) - sign;
}

template <unsigned kBits>
void add_products(const Arithmetic& arithmetic, const Row& a, const Row& b, Dots& dots) {
  // The order within a line does not matter, so each element of a word gets a row of its own.
  // Floats hold these sums exactly, and multiply faster than integers do.
  constexpr unsigned kPerWord = 32 / kBits;
  Row across;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    across[lane % kLanesPerTileLine * kTileLines + lane / kLanesPerTileLine] = b[lane];
  }
  std::array<std::array<float, kLanes>, kPerWord> left, right;
  for (unsigned index = 0; index < kPerWord; ++index) {
    for (unsigned i = 0; i < kLanes; ++i) {
      left[index][i] = integer_in<kBits>(a[i], index, arithmetic.a.is_signed);
      right[index][i] = integer_in<kBits>(across[i], index, arithmetic.b.is_signed);
    }
  }
  for (unsigned row = 0; row < kTileLines; ++row) {
#pragma GCC unroll 1
    for (unsigned column = 0; column < kTileLines; ++column) {
      float sum = 0;
#pragma GCC unroll 32
      for (unsigned k = 0; k < kPerWord * kLanesPerTileLine; ++k) {
        const unsigned index = k % kPerWord;
        const unsigned quarter = k / kPerWord;
        sum += left[index][row * kLanesPerTileLine + quarter] *
               right[index][quarter * kTileLines + column];
      }
      dots[row * kTileLines + column] += static_cast<std::int32_t>(sum);
    }
  }
}

void add_bit_counts(const Arithmetic& arithmetic, const Row& a, const Row& b, Dots& dots) {
  for (unsigned at = 0; at < dots.size(); ++at) {
    for (unsigned quarter = 0; quarter < kLanesPerTileLine; ++quarter) {
      const std::uint32_t x = a[at / kTileLines * kLanesPerTileLine + quarter];
      const std::uint32_t y = b[at % kTileLines * kLanesPerTileLine + quarter];
      dots[at] += std::popcount(arithmetic.exclusive ? x ^ y : x & y);
    }
  }
}

void accumulate_tiles(const Arithmetic& arithmetic, const Product& product) {
  for_each_accumulator_tile(arithmetic, product, [&](unsigned row, unsigned column, Row* rows) {
    Dots dots{};
    for (unsigned step = 0; step < product.grid.depth; ++step) {
      const Row& a = product.a[product.grid.a_tile(row, step)];
      const Row& b = product.b[product.grid.b_tile(column, step)];
      if (arithmetic.a.bits == 8) add_products<8>(arithmetic, a, b, dots);
      if (arithmetic.a.bits == 4) add_products<4>(arithmetic, a, b, dots);
      if (arithmetic.a.bits == 1) add_bit_counts(arithmetic, a, b, dots);
    }
    const bool saturate = arithmetic.saturate;
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      rows[0][lane] = integer_sum(rows[0][lane], dots[2 * lane], saturate);
      rows[1][lane] = integer_sum(rows[1][lane], dots[2 * lane + 1], saturate);
    }
  });
}

}  // namespace

void multiply_integers(const Arithmetic& arithmetic, const Product& product) {
  widest<accumulate_tiles>()(arithmetic, product);
}

}  // namespace gpusim::tensor_core
