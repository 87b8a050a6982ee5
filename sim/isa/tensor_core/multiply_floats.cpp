// fused_dot() for a line of an accumulator tile at a time.
//
// A product of two operands is exact in a float. The few elements for which floats or 32 bits do
// not suffice go to fused_dot() itself.

#include <array>
#include <bit>
#include <cstdint>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/tensor_core/fused_dot.h"
#include "sim/isa/tensor_core/multiply.h"

// Highway's one-lane fallback cannot split a word into halves. The compiler bugs for which it
// avoids its 128-bit one concern operations that this file does not use.
#define HWY_BROKEN_EMU128 0
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/isa/tensor_core/multiply_floats.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/isa/tensor_core/fused_sum-inl.h"
#include "sim/isa/tensor_core/unpack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {
namespace {

/// Calls `visit(a, b)` with the indices of the operands that meet in `line`, from `column` on.
template <class Visit>
HWY_INLINE void for_each_quarter(unsigned line, unsigned column, Visit visit) {
  for (unsigned quarter = 0; quarter < kLanesPerTileLine; ++quarter) {
    visit(line * kLanesPerTileLine + quarter, quarter * kTileLines + column);
  }
}

template <unsigned kPerWord, unsigned kDepth>
class Multiplier {
 public:
  HWY_INLINE Multiplier(const Arithmetic& arithmetic, const Product& product)
      : arithmetic_(arithmetic), product_(product), rule_(fused_rule(arithmetic)) {}

  HWY_INLINE void run() {
    const TileGrid grid = product_.grid;
    const Unpacker a_unpacker(arithmetic_.a, arithmetic_.negate);
    for (unsigned row = 0; row < grid.rows; ++row) {
      for (unsigned step = 0; step < kDepth; ++step) {
        a_[row][step].unpack(a_unpacker, product_.a[grid.a_tile(row, step)]);
      }
    }
    const Unpacker b_unpacker(arithmetic_.b, false);
    for (unsigned column = 0; column < grid.columns; ++column) {
      for (unsigned step = 0; step < kDepth; ++step) {
        b_[step].unpack_across(b_unpacker, product_.b[grid.b_tile(column, step)]);
      }
      for (unsigned row = 0; row < grid.rows; ++row) update_tile(row, column);
    }
  }

 private:
  using Tile = UnpackedTile<kPerWord>;
  using Strip = std::array<Tile, kDepth>;

  HWY_INLINE void update_tile(unsigned row, unsigned column) {
    Row* const rows = product_.accumulator + product_.grid.accumulator_tile(row, column) *
                                                 accumulator_rows(arithmetic_.accumulator);
    Sums addends, exponents, totals, results;
    addends.load(rows, rule_.half());
    // Separate passes keep the chains of dependent instructions short.
    for (unsigned at = 0; at < kTileElements; at += kVectorLanes) {
      const WordVector addend = hn::Load(Words(), &addends[at]);
      hn::Store(largest_exponent(a_[row], at, addend), Words(), &exponents[at]);
    }
    for (unsigned at = 0; at < kTileElements; at += kVectorLanes) {
      const FloatVector scale =
          power_of_two(hn::Neg(rule_.last_place(hn::Load(Words(), &exponents[at]))));
      const WordVector addend = truncate(as_floats(hn::Load(Words(), &addends[at])) * scale);
      hn::Store(addend + sum_of_products(a_[row], at, scale), Words(), &totals[at]);
    }
    std::uint64_t hard = 0;
    for (unsigned at = 0; at < kTileElements; at += kVectorLanes) {
      const WordVector exponent = hn::Load(Words(), &exponents[at]);
      const WordVector total = hn::Load(Words(), &totals[at]);
      hn::Store(rule_.rounded(total, exponent), Words(), &results[at]);
      hard |= hard_elements(total, exponent) << at;
    }
    if (hard != 0) redo({row * kTileLines, column * kTileLines}, rows, hard, results);
    results.store(rows, rule_.half());
  }

  HWY_INLINE WordVector largest_exponent(const Strip& a, unsigned at, WordVector addend) const {
    auto largest = hn::Set(Halves(), INT16_MIN);
    for (unsigned step = 0; step < kDepth; ++step) {
      for (unsigned pair = 0; pair < Tile::kPairs; ++pair) {
        for_each_quarter(at / kTileLines, at % kTileLines, [&](unsigned x, unsigned y) HWY_ATTR {
          const auto left = hn::BitCast(Halves(), splat(a[step].exponents[pair][x]));
          const auto right = hn::BitCast(Halves(), hn::Load(Words(), &b_[step].exponents[pair][y]));
          largest = hn::Max(largest, left + right);
        });
      }
    }
    const WordVector both = hn::BitCast(Words(), largest);
    const WordVector of_products = hn::ShiftRight<16>(hn::Max(both, hn::ShiftLeft<16>(both))) -
                                   splat(arithmetic_.a.format.bias() + arithmetic_.b.format.bias());
    return rule_.largest(of_products, addend);
  }

  HWY_INLINE WordVector sum_of_products(const Strip& a, unsigned at, FloatVector scale) const {
    WordVector sum = splat(0);
    for (unsigned step = 0; step < kDepth; ++step) {
      for (unsigned part = 0; part < kPerWord; ++part) {
        for_each_quarter(at / kTileLines, at % kTileLines, [&](unsigned x, unsigned y) HWY_ATTR {
          const FloatVector left = hn::Set(Floats(), a[step].values[part][x]);
          sum += truncate(left * hn::Load(Floats(), &b_[step].values[part][y]) * scale);
        });
      }
    }
    return sum;
  }

  /// A bit for each element that is out of this method's range.
  HWY_INLINE std::uint64_t hard_elements(WordVector total, WordVector largest) const {
    // The terms add up to less than 2^31 + 2^26, so a total that has wrapped is still huge.
    const auto maybe_wrapped = (hn::Abs(total) ^ splat(kSignBit)) > splat(kSignBit + (31 << 26));
    return bits_of(hn::Or(maybe_wrapped, rule_.out_of_range(largest)));
  }

  HWY_NOINLINE void redo(MatrixIndex origin, const Row* rows, std::uint64_t hard,
                         Sums& results) const {
    for (; hard != 0; hard &= hard - 1) {
      const unsigned at = std::countr_zero(hard);
      const MatrixIndex element{origin.row + at / kTileLines, origin.column + at % kTileLines};
      const std::uint32_t addend = lane_element(rows, arithmetic_.accumulator.bits, at / 2, at % 2);
      const std::uint32_t bits = fused_dot(arithmetic_, product_, element, addend);
      results[at] =
          rule_.half() ? std::bit_cast<std::uint32_t>(numeric::float_from_f16(bits)) : bits;
    }
  }

  std::array<Strip, kMaxRowTiles> a_;
  Strip b_;
  const Arithmetic& arithmetic_;
  const Product& product_;
  const VectorRule rule_;
};

template <unsigned kPerWord, unsigned kDepth>
HWY_NOINLINE void multiply(const Arithmetic& arithmetic, const Product& product) {
  Multiplier<kPerWord, kDepth>(arithmetic, product).run();
}

void multiply_any(const Arithmetic& arithmetic, const Product& product) {
  const bool deep = product.grid.depth == 2;
  switch (arithmetic.a.bits) {
    case 8:
      return multiply<4, 2>(arithmetic, product);
    case 16:
      return deep ? multiply<2, 2>(arithmetic, product) : multiply<2, 1>(arithmetic, product);
    default:
      return deep ? multiply<1, 2>(arithmetic, product) : multiply<1, 1>(arithmetic, product);
  }
}

}  // namespace
}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim::tensor_core {

void multiply_floats(const Arithmetic& arithmetic, const Product& product) {
  GPUSIM_WIDEST(multiply_any)(arithmetic, product);
}

}  // namespace gpusim::tensor_core
#endif
