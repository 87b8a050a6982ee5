// Bugs that people write, each beside its repair.
#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

void expect_repair(const Snippet& diff, const std::string& codes) {
  EXPECT_EQ(verdict(without_lines(diff, '+')), codes);
  EXPECT_EQ(verdict(without_lines(diff, '-')), "");
}

TEST(Mistakes, InvalidatingAnMbarrierThatAnotherWarpStillWaitsOn) {
  const Snippet diff{.body = R"(
  @%first mbarrier.init.shared.b64 [full], 64;
  bar.sync 0;
  mbarrier.arrive.shared.b64 _, [full];
  WAIT(full, 0)
+ bar.sync 0;
  setp.eq.u32 %p0, %thread, 32;
  @%p0 mbarrier.inval.shared.b64 [full];
)",
                     .block = {64}};
  expect_repair(diff, "mbarrier, mbarrier-init-race");
}

TEST(Mistakes, A64BitMaximumInAnotherBlock) {
  expect_repair({.body = R"(
  @%first st.shared.u64 [tile], 0;
  CLUSTER_SYNC()
  mapa.shared::cluster.u32 %r0, tile, 0;
- red.shared::cluster.max.u64 [%r0], 7;
+ red.shared::cluster.add.u64 [%r0], 7;
  CLUSTER_SYNC()
)",
                 .grid = {2},
                 .cluster = Dim3{2}},
                "remote-atomic");
}

TEST(Mistakes, OverrunningASharedArrayIntoItsNeighbour) {
  expect_repair({.body = R"(
  .shared .b32 a[32], b[32];
  st.shared.u32 [b], 0;
  mov.u32 %r1, a;
- mad.lo.u32 %r1, %thread, 4, %r1; add.u32 %r1, %r1, 128;
  st.shared.u32 [%r1], 1;
)",
                 .block = {1}},
                "shared-overrun");
}

TEST(Mistakes, ExchangingThroughSharedMemoryWithOnlyAShuffleBetween) {
  expect_repair({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1;
  st.shared.u32 [%r1], %thread;
- shfl.sync.idx.b32 %r2, %thread, 0, 31, -1;
+ bar.warp.sync -1;
  xor.b32 %r1, %r1, 4; ld.shared.u32 %r2, [%r1];
)"},
                "warp-race");
}

TEST(Mistakes, SynchronisingOnlyHalfOfTheWarp) {
  expect_repair({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1;
  st.shared.u32 [%r1], %thread;
  setp.lt.u32 %p0, %thread, 16; selp.b32 %r2, 0xFFFF, 0xFFFF0000, %p0;
- bar.warp.sync %r2;
+ bar.warp.sync -1;
  xor.b32 %r1, %r1, 64; ld.shared.u32 %r2, [%r1];
)"},
                "warp-race");
}

TEST(Mistakes, NotFlippingTheParity) {
  expect_repair({.body = R"(
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 16, [full];
  WAIT(full, 0)
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+16], [%in], 16, [full];
- WAIT(full, 0)
+ WAIT(full, 1)
  ld.shared.u32 %r1, [tile+16];
  WAIT(full, 1)
)",
                 .block = {1}},
                "unwaited-copy");
}

TEST(Mistakes, ReadingTheDestinationAfterOnlyAReadWait) {
  expect_repair({.body = R"(
  st.shared.v4.u32 [tile], {1, 2, 3, 4};
  fence.proxy.async;
  cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;
  cp.async.bulk.commit_group;
- cp.async.bulk.wait_group.read 0;
+ cp.async.bulk.wait_group 0;
  ld.global.u32 %r1, [%out];
)",
                 .block = {1}},
                "unwaited-copy");
}

TEST(Mistakes, WaitingWithoutACommit) {
  expect_repair({.body = R"(
  cp.async.cg.shared.global [tile], [%in], 16;
+ cp.async.commit_group;
  cp.async.wait_group 0;
  ld.shared.u32 %r1, [tile];
  cp.async.wait_all;
)",
                 .block = {1}},
                "unwaited-copy");
}

TEST(Mistakes, WaitingInAnotherLaneThanTheOneThatIssued) {
  expect_repair({.body = R"(
  @%first st.shared.v4.u32 [tile], {1, 2, 3, 4};
  fence.proxy.async;
  @%first cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;
  cp.async.bulk.commit_group;
- @!%first cp.async.bulk.wait_group.read 0;
+ @%first cp.async.bulk.wait_group.read 0;
  bar.sync 0;
)"},
                "warning:exit-during-bulk-store");
}

TEST(Mistakes, FencingTheWrongSpace) {
  expect_repair({.body = R"(
  mbarrier.init.shared.b64 [full], 1;
  st.global.u32 [%out], 1;
- fence.proxy.async.shared::cta;
+ fence.proxy.async.global;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%out], 16, [full];
  WAIT(full, 0)
)",
                 .block = {1}},
                "missing-proxy-fence");
}

TEST(Mistakes, ReleasingForTheBlockWithoutABarrier) {
  expect_repair({.body = R"(
  mad.wide.u32 %rd0, %thread, 4, %out;
  @!%block0 bra consume;
  st.global.u32 [%rd0], 1;
+ bar.sync 0;
  @%first st.release.gpu.u32 [%flags], 1;
  ret;
consume:
  ld.acquire.gpu.u32 %r1, [%flags]; setp.eq.u32 %p0, %r1, 0; @%p0 bra consume;
  ld.global.u32 %r1, [%rd0];
)",
                 .grid = {2},
                 .block = {64}},
                "weak-flag");
}

TEST(Mistakes, ReusingAnMbarriersBytesWhileAnotherWarpWaits) {
  expect_repair({.body = R"(
  @%first mbarrier.init.shared.b64 [tile], 64;
  bar.sync 0;
  mbarrier.arrive.shared.b64 _, [tile];
  WAIT(tile, 0)
+ bar.sync 0;
  @%first st.shared.u32 [tile], 0;
)",
                 .block = {64}},
                "data-race");
}

}  // namespace
}  // namespace gpusim::test
