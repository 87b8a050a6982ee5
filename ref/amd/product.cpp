#include "ref/amd/product.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace gpusim::ref::amd {
namespace {

/// A lane's registers are an array of items.
struct Seat {
  unsigned lane = 0;
  unsigned item = 0;
};

Word encode(Chip chip, Type type, int number) {
  if (type.bits != 8 || !type.is_float()) return from_number(type, number);
  if (number == 0) return 0;
  const unsigned magnitude = std::abs(number);
  const unsigned exponent = std::bit_width(magnitude) - 1;
  const unsigned bias = (1U << (6 - type.fraction_bits)) - (chip == Chip::kGfx942 ? 0 : 1);
  const unsigned fraction =
      (magnitude << type.fraction_bits >> exponent) % (1U << type.fraction_bits);
  return (number < 0 ? 0x80 : 0) | (exponent + bias) << type.fraction_bits | fraction;
}

Seat seat_in_factor(const Product& product, unsigned block, unsigned row, unsigned k) {
  const unsigned groups = lanes_of(product.chip) / (product.m * product.blocks);
  // The groups of lanes take turns along k. WMMA's turns are short.
  const unsigned whole = product.k / groups;
  const unsigned turn = product.chip == Chip::kGfx1250 ? std::min(whole, 8U) : whole;
  return {row + product.m * (block + product.blocks * (k / turn % groups)),
          k % turn + turn * (k / turn / groups)};
}

/// A lane has runs of rows in one column. The runs of all blocks are dealt to the groups of lanes.
Seat seat_in_sum(const Product& product, Type type, unsigned block, unsigned row, unsigned column) {
  const unsigned height = product.chip == Chip::kGfx1250 ? 8 : type == kF64 ? 1 : 4;
  const unsigned groups = lanes_of(product.chip) / product.m;
  const unsigned runs = product.m / height;
  const unsigned run = block * runs + row / height;
  // In the 4 x 4 blocks of f64, a row's blocks are dealt first. The manual's general formula would
  // deal a block's rows first.
  const unsigned turn = type == kF64 ? row * product.blocks + block : run;
  return {column + product.m * (turn % groups), row % height + height * (turn / groups)};
}

template <class SeatOf>
Memory pack(const Product& product, Type type, const Matrices& matrices, SeatOf seat_of) {
  const std::size_t items = matrices.size() / lanes_of(product.chip);
  const unsigned columns = matrices.size() / product.blocks / product.m;
  Memory registers(matrices.size() * type.bytes());
  for (unsigned i = 0; i < matrices.size(); ++i) {
    const Seat seat = seat_of(i / columns / product.m, i / columns % product.m, i % columns);
    Place{registers}.set(type, seat.lane * items + seat.item,
                         encode(product.chip, type, matrices[i]));
  }
  return registers;
}

}  // namespace

Matrices multiply_add(const Product& product, const Matrices& a, const Matrices& b, Matrices c) {
  const std::size_t m = product.m;
  for (std::size_t i = 0; i < c.size(); ++i) {
    const std::size_t row_of_a = i / m;
    const std::size_t row_of_b = row_of_a / m * m + i % m;
    for (unsigned k = 0; k < product.k; ++k) {
      c[i] += a[row_of_a * product.k + k] * b[row_of_b * product.k + k];
    }
  }
  return c;
}

Memory pack_factor(const Product& product, Type type, const Matrices& factor) {
  return pack(product, type, factor, [&](unsigned block, unsigned row, unsigned k) {
    return seat_in_factor(product, block, row, k);
  });
}

Memory pack_sum(const Product& product, Type type, const Matrices& sum) {
  return pack(product, type, sum, [&](unsigned block, unsigned row, unsigned column) {
    return seat_in_sum(product, type, block, row, column);
  });
}

}  // namespace gpusim::ref::amd
