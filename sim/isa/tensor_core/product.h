// What a tensor core is asked to do: accumulator += A * B, on the tiles of layout/fragment.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "gpusim/layout/fragment.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim::tensor_core {

using tile_detail::kLanesPerTileLine;
using tile_detail::TileGrid;

inline constexpr unsigned kLanes = kTileLines * kLanesPerTileLine;

/// One 32-bit register of each lane. For elements of up to 32 bits that is a multiplicand's tile,
/// whose bytes are its lines one after the other. A 64-bit value is two rows, low words first.
struct alignas(32) Row : std::array<std::uint32_t, kLanes> {};

static_assert(tile_detail::tile_element(13, 1, 2) ==
              MatrixIndex{13 * 4 / 16, (13 * 4 % 16) / 2 + 1});

/// The type of a matrix's elements.
struct Number {
  std::uint8_t bits = 0;        ///< The room that one takes. A tf32 is the top of its 32 bits.
  bool is_signed = false;       ///< For integers.
  numeric::FloatFormat format;  ///< For floats.
};

inline constexpr Number kHalf{16, false, numeric::kF16};
inline constexpr Number kSingle{32, false, numeric::kF32};

struct Arithmetic {
  Number a;
  Number b;
  Number accumulator;
  bool negate = false;     ///< Floats: subtracts the products.
  bool saturate = false;   ///< Integers: clamps the result instead of wrapping it.
  bool exclusive = false;  ///< Single bits: counts the ones of a xor b, not of a and b.
  numeric::Rounding rounding = numeric::Rounding::kNearestEven;  ///< For f64.
};

/// The most tiles that a product has along m and along n.
inline constexpr unsigned kMaxRowTiles = 4;
inline constexpr unsigned kMaxColumnTiles = 32;

/// Three fragments, each in the order of its registers.
struct Product {
  TileGrid grid;
  const Row* a = nullptr;
  const Row* b = nullptr;
  Row* accumulator = nullptr;
};

using Multiply = void (*)(const Arithmetic& arithmetic, const Product& product);

/// How many rows a tile of the accumulator takes.
constexpr unsigned accumulator_rows(Number type) { return type.bits / 16; }

/// Element `index` of those that `lane` has in `rows`, for elements of up to 32 bits.
constexpr std::uint32_t lane_element(const Row* rows, unsigned bits, unsigned lane,
                                     unsigned index) {
  return rows[index * bits / 32][lane] >> index * bits % 32 & ~0U >> (32 - bits);
}

constexpr void set_lane_element(Row* rows, unsigned bits, unsigned lane, unsigned index,
                                std::uint32_t value) {
  const unsigned shift = index * bits % 32;
  std::uint32_t& word = rows[index * bits / 32][lane];
  word = (word & ~(~0U >> (32 - bits) << shift)) | value << shift;
}

/// The new value of an s32 accumulator.
constexpr std::uint32_t integer_sum(std::uint32_t old, std::int32_t dot, bool saturate) {
  if (!saturate) return old + dot;
  // The clamp leaves room for the dot.
  return std::clamp(static_cast<std::int32_t>(old), INT32_MIN - std::min(dot, 0),
                    INT32_MAX - std::max(dot, 0)) +
         dot;
}

/// Calls `visit(row, column, rows)` for each tile of the accumulator.
template <class Visit>
void for_each_accumulator_tile(const Arithmetic& arithmetic, const Product& product, Visit visit) {
  const TileGrid grid = product.grid;
  const unsigned rows = accumulator_rows(arithmetic.accumulator);
  for (unsigned column = 0; column < grid.columns; ++column) {
    for (unsigned row = 0; row < grid.rows; ++row) {
      visit(row, column, product.accumulator + grid.accumulator_tile(row, column) * rows);
    }
  }
}

}  // namespace gpusim::tensor_core
