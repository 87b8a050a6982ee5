// The vector code against the plain definition, and the plain definition against its examples.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "sim/isa/tensor_core/fused_dot.h"
#include "sim/isa/tensor_core/multiply.h"

namespace gpusim::tensor_core {
namespace {

constexpr Number kBf16{16, false, numeric::kBf16};
constexpr Number kTf32{32, false, numeric::kTf32};
constexpr Number kE4m3{8, false, numeric::kE4m3};
constexpr Number kE5m2{8, false, numeric::kE5m2};

/// Makes matrices whose elements resemble each other, so that sums cancel, carry and overflow.
class Generator {
 public:
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

  int exponent(Number type) {
    const int bias = type.format.bias();
    return between(0, 1) == 0 ? 0 : between(-bias - 1, bias + 1);
  }

  std::vector<Row> rows(unsigned count, Number type, int exponent) {
    const numeric::FloatFormat format = type.format;
    const unsigned fraction_bits = type.bits - 1 - format.exponent_bits;
    const int spread = between(0, 3) * between(0, 4);
    const int zero_percent = std::max(between(-4, 4), 0) * 25;
    const std::uint32_t ones = between(0, 3) == 0 ? ~0U : 0;
    const int last_sign = between(0, 1);
    std::vector<Row> result(count);
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      for (unsigned index = 0; index < count * 32 / type.bits; ++index) {
        const std::uint32_t field = std::clamp(format.bias() + exponent + between(-spread, spread),
                                               0, 2 * format.bias() + 1);
        const std::uint32_t fraction = (engine_() | ones) & ((1U << fraction_bits) - 1);
        const std::uint32_t sign = between(0, last_sign);
        const std::uint32_t magnitude =
            between(0, 99) < zero_percent ? 0 : field << fraction_bits | fraction;
        set_lane_element(result.data(), type.bits, lane, index,
                         sign << (type.bits - 1) | magnitude);
      }
    }
    return result;
  }

 private:
  std::mt19937 engine_{1};
};

void expect_fused_dots(const Arithmetic& arithmetic, TileGrid grid, const std::vector<Row>& a,
                       const std::vector<Row>& b, const std::vector<Row>& c) {
  std::vector<Row> d = c;
  const Product product{grid, a.data(), b.data(), d.data()};
  multiply_floats(arithmetic, product);
  const unsigned bits = arithmetic.accumulator.bits;
  const MmaShape shape{grid.rows * kTileLines, grid.columns * kTileLines, 16};
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned index = 0; index < fragment_size(shape, MmaOperand::kAccumulator); ++index) {
      const MatrixIndex at = fragment_element(shape, MmaOperand::kAccumulator, bits, lane, index);
      ASSERT_EQ(lane_element(d.data(), bits, lane, index),
                fused_dot(arithmetic, product, at, lane_element(c.data(), bits, lane, index)))
          << "D[" << at.row << "][" << at.column << "]";
    }
  }
}

TEST(MultiplyFloats, AgreesWithFusedDot) {
  const std::vector<Arithmetic> kinds{
      {kHalf, kHalf, kSingle}, {kHalf, kHalf, kHalf},   {kBf16, kBf16, kSingle},
      {kTf32, kTf32, kSingle}, {kE4m3, kE5m2, kSingle}, {kE5m2, kE4m3, kHalf},
  };
  Generator generator;
  for (unsigned round = 0; round < 2400 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Arithmetic arithmetic = kinds[round % kinds.size()];
    arithmetic.negate = generator.between(0, 1) == 1;
    const TileGrid grid{1U << generator.between(0, 2), 1U + generator.between(0, 1),
                        arithmetic.a.bits == 8 ? 2U : generator.between(1, 2)};
    const int a_exponent = generator.exponent(arithmetic.a);
    const int b_exponent = generator.exponent(arithmetic.b);
    const int c_exponent =
        a_exponent + b_exponent + generator.between(-6, 6) * generator.between(0, 5);
    const auto a = generator.rows(grid.rows * grid.depth, arithmetic.a, a_exponent);
    const auto b = generator.rows(grid.columns * grid.depth, arithmetic.b, b_exponent);
    const auto c =
        generator.rows(grid.rows * grid.columns * accumulator_rows(arithmetic.accumulator),
                       arithmetic.accumulator, c_exponent);
    expect_fused_dots(arithmetic, grid, a, b, c);
  }
}

std::vector<Row> filled(unsigned count, std::uint32_t word) {
  Row row;
  row.fill(word);
  return std::vector<Row>(count, row);
}

/// c + 16 * a * b, as one instruction computes it from f16 operands.
float sixteen_products(double a, double b, float c) {
  const auto left = filled(2, numeric::narrow(numeric::kF16, a) * 0x10001);
  const auto right = filled(2, numeric::narrow(numeric::kF16, b) * 0x10001);
  auto sums = filled(2, std::bit_cast<std::uint32_t>(c));
  multiply_floats({kHalf, kHalf, kSingle}, {{1, 1, 2}, left.data(), right.data(), sums.data()});
  return std::bit_cast<float>(sums[0][0]);
}

TEST(MultiplyFloats, KeepsTwentyFiveBitsOfEachTerm) {
  EXPECT_EQ(sixteen_products(0x1p-12, 0x1p-13, 1), 1 + 0x1p-21F);
  EXPECT_EQ(sixteen_products(0x1p-13, 0x1p-13, 1), 1);
  EXPECT_EQ(sixteen_products(-0x1p-13, 0x1p-13, 1), 1);
}

TEST(MultiplyFloats, SurvivesASumThatNeedsThirtyThreeBits) {
  constexpr double kAlmostTwo = 2 - 0x1p-10;
  EXPECT_EQ(sixteen_products(kAlmostTwo, kAlmostTwo, 1.5), 16 * kAlmostTwo * kAlmostTwo + 1.5);
  EXPECT_EQ(sixteen_products(-kAlmostTwo, kAlmostTwo, -1.5), -16 * kAlmostTwo * kAlmostTwo - 1.5);
}

TEST(MultiplyFloats, NeverGivesNegativeZero) {
  EXPECT_EQ(std::bit_cast<std::uint32_t>(sixteen_products(-0.0, 1, -0.0F)), 0U);
}

}  // namespace
}  // namespace gpusim::tensor_core
