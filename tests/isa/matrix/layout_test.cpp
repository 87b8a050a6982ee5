#include <gtest/gtest.h>

#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "gpusim/layout/fragment.h"
#include "gpusim/layout/matrix_descriptor.h"
#include "gpusim/layout/quad_pair.h"

namespace gpusim {
namespace {

using enum MmaOperand;
using enum Contiguity;

constexpr unsigned kLanes = 32;

TEST(MatrixLayout, TheHeadersExamplesHold) {
  static_assert(fragment_element({16, 8, 16}, kA, 16, 6, 5) == MatrixIndex{1, 13});
  static_assert(quad_pair(22) == 1);
  EXPECT_EQ(quad_pair_multiplicand(kKContig, 22, 3), (MatrixIndex{6, 3}));
  EXPECT_EQ(quad_pair_multiplicand(kMnContig, 22, 3), (MatrixIndex{7, 2}));
  const MatrixDescriptor matrix{.start = 0x400, .stride_bytes = 1024, .swizzle = Swizzle::k128B};
  EXPECT_EQ(tile_line_address(matrix, kKContig, 1, 1, 2), 0x930U);
}

TEST(MatrixLayout, AFragmentHoldsEveryElementOnce) {
  const std::vector<std::pair<MmaShape, unsigned>> products{
      {{8, 8, 4}, 64},     {{16, 8, 16}, 64},  {{16, 8, 4}, 32},  {{16, 16, 8}, 32},
      {{16, 8, 8}, 16},    {{16, 16, 16}, 16}, {{8, 32, 16}, 16}, {{32, 8, 16}, 16},
      {{16, 256, 16}, 16}, {{8, 32, 16}, 8},   {{16, 8, 32}, 8},  {{16, 8, 64}, 4},
      {{8, 8, 128}, 1},    {{16, 24, 256}, 1},
  };
  for (const auto& [shape, bits] : products) {
    for (const MmaOperand operand : {kA, kB, kAccumulator}) {
      const MatrixIndex extent = matrix_extent(shape, operand);
      std::set<std::pair<unsigned, unsigned>> seen;
      for (unsigned i = 0; i < kLanes * fragment_size(shape, operand); ++i) {
        const MatrixIndex at = fragment_element(shape, operand, bits, i % kLanes, i / kLanes);
        if (at.row < extent.row && at.column < extent.column) seen.emplace(at.row, at.column);
      }
      EXPECT_EQ(seen.size(), extent.row * extent.column)
          << "m" << shape.m << "n" << shape.n << "k" << shape.k << ", " << bits << " bits";
    }
  }
}

TEST(MatrixLayout, FollowsTheManualsFormulasForM16N8K32) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const unsigned group = lane >> 2;
    const unsigned member = lane % 4;
    for (unsigned i = 0; i < 16; ++i) {
      EXPECT_EQ(fragment_element({16, 8, 32}, kA, 8, lane, i),
                (MatrixIndex{group + (i & 4) * 2, member * 4 + (i & 3) + (i & 8) * 2}));
    }
    for (unsigned i = 0; i < 8; ++i) {
      EXPECT_EQ(fragment_element({16, 8, 32}, kB, 8, lane, i),
                (MatrixIndex{member * 4 + (i & 3) + (i & 4) * 4, group}));
    }
    for (unsigned i = 0; i < 4; ++i) {
      EXPECT_EQ(fragment_element({16, 8, 32}, kAccumulator, 32, lane, i),
                (MatrixIndex{group + (i & 2) * 4, member * 2 + (i & 1)}));
    }
  }
}

TEST(MatrixLayout, LdmatrixLoadsWhatMmaNeeds) {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    for (unsigned half = 0; half < 2; ++half) {
      EXPECT_EQ(ldmatrix_element(lane, half, false),
                fragment_element({16, 8, 8}, kA, 16, lane, half));
      EXPECT_EQ(ldmatrix_element(lane, half, true),
                fragment_element({16, 8, 8}, kB, 16, lane, half));
    }
  }
}

TEST(MatrixLayout, QuadPairsHoldFourWholeAccumulators) {
  for (const unsigned bits : {16, 32}) {
    std::set<std::tuple<unsigned, unsigned, unsigned>> seen;
    for (unsigned i = 0; i < kLanes * 8; ++i) {
      const MatrixIndex at = quad_pair_accumulator(bits, i % kLanes, i / kLanes);
      if (at.row < 8 && at.column < 8) seen.emplace(quad_pair(i % kLanes), at.row, at.column);
    }
    EXPECT_EQ(seen.size(), kQuadPairs * 64);
  }
}

TEST(MatrixLayout, DecodesEveryFieldOfADescriptor) {
  EXPECT_EQ(decode_matrix_descriptor(0x8006'0040'0008'0123),
            (MatrixDescriptor{0x1230, 0x80, 0x400, 3, Swizzle::k64B}));
}

TEST(MatrixLayout, ADenseMnContigMatrixFillsItsMemory) {
  for (const Swizzle swizzle : {Swizzle::kNone, Swizzle::k32B, Swizzle::k64B, Swizzle::k128B}) {
    const std::uint32_t atom = kTileLines * swizzle_span(swizzle);
    const bool plain = swizzle == Swizzle::kNone;
    const MatrixDescriptor matrix{0, plain ? atom : 2 * atom, plain ? 2 * atom : atom, 0, swizzle};
    std::set<std::uint32_t> lines;
    for (unsigned i = 0; i < 256; ++i) {
      lines.insert(tile_line_address(matrix, kMnContig, i / 16, i / 8 % 2, i % 8));
    }
    EXPECT_EQ(lines.size(), 256U);
    EXPECT_EQ(*lines.rbegin(), 255 * kTileLineBytes);
  }
}

}  // namespace
}  // namespace gpusim
