#include "port.h"

#include <gpusim/layout/swizzle.h>
#include <gpusim/run.h>
#include <gpusim/testing/matchers.h>

#include "host_group.h"

namespace {

using namespace gpusim;
using port::HostGroup;

template <unsigned kCount, bool kTrans>
void load(MatrixWarp& state) {
  HostGroup::run(state, [](HostGroup& group, MatrixWarp& warp) {
    port::ldmatrix<kCount, kTrans>(group, warp.shared.data(), warp.rows[group.lane()],
                                   warp.registers[group.lane()].data());
  });
}

template <unsigned kCount, bool kTrans>
void store(MatrixWarp& state) {
  HostGroup::run(state, [](HostGroup& group, MatrixWarp& warp) {
    port::stmatrix<kCount, kTrans>(group, warp.shared.data(), warp.rows[group.lane()],
                                   warp.registers[group.lane()].data());
  });
}

template <unsigned kCount, bool kTrans>
void expect_equal() {
  EXPECT_THAT((&load<kCount, kTrans>), EqualsLdmatrix({kCount, kTrans}));
  EXPECT_THAT((&store<kCount, kTrans>), EqualsStmatrix({kCount, kTrans}));
}

TEST(Port, EqualsTheInstructionsOnTheHost) {
  expect_equal<1, false>();
  expect_equal<2, false>();
  expect_equal<4, false>();
  expect_equal<1, true>();
  expect_equal<2, true>();
  expect_equal<4, true>();
}

TEST(Port, EqualsTheInstructionsOnTheSimulator) {
  const Report report = run(read_trace("trace.toml"), {.seeds = 2});
  EXPECT_TRUE(report.clean()) << to_text(report);
}

// What a kernel around it has to get right: rows of 64 halves, under the 128-byte swizzle.
TEST(Tile, FeedsMmaWithoutConflicts) {
  const auto tile = [](unsigned row, unsigned column) {
    return swizzle_address(Swizzle::k128B, row * 128 + column * 2);
  };
  const RowAddresses rows =
      for_lanes([&](unsigned lane) { return tile(lane % 16, lane / 16 * 8); });
  EXPECT_THAT(rows, DeliversOperand({.count = 4}, {16, 8, 16}, MmaOperand::kA, tile));
  EXPECT_THAT(matrix_access({.count = 4}, rows), IsConflictFree());
}

}  // namespace
