// The ways in which CUTLASS, CUB, cooperative groups and libcu++ hand data over. All are correct.
#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

// Each block loads half of the tile for both. Consumers free it with a remote arrival of the
// default scope, and the producer waits for those before it exits.
TEST(Protocols, AMulticastPipelineWithRemoteArrivals) {
  EXPECT_EQ(verdict({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  @%first mbarrier.init.shared.b64 [empty], 2;
  fence.mbarrier_init.release.cluster;
  barrier.cluster.arrive.relaxed; barrier.cluster.wait;
  mov.u32 %r1, 0; mov.u32 %r2, %cluster_ctarank; mov.b16 %h0, 3;
  @!%warp0 bra consume;
  @!%first ret;
  mov.u32 %r3, tile; mad.lo.u32 %r3, %r2, 128, %r3;
produce:
  not.b32 %r4, %r1; and.b32 %r4, %r4, 1;
  WAIT(empty, %r4)
  setp.eq.u32 %p0, %r1, 5; @%p0 ret;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 256;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%r3], [%in], 128, [full], %h0;
  add.u32 %r1, %r1, 1; bra produce;
consume:
  and.b32 %r4, %r1, 1;
  WAIT(full, %r4)
  mov.u32 %r5, %laneid; mov.u32 %r3, tile; mad.lo.u32 %r3, %r5, 8, %r3;
  ld.shared.u64 %rd0, [%r3];
  fence.proxy.async; bar.warp.sync -1;
  setp.lt.u32 %p0, %r5, 2; mov.u32 %r6, empty;
  @%p0 mapa.shared::cluster.u32 %r6, %r6, %r5;
  @%p0 mbarrier.arrive.shared::cluster.b64 _, [%r6];
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5; @%p0 bra consume;)",
                     .grid = {4},
                     .block = {64},
                     .cluster = Dim3{2}}),
            "");
}

// Two consumers take turns at one stage, so each sees only every other phase of `full`. An ordering
// barrier keeps them from running two phases ahead.
TEST(Protocols, PingPongConsumers) {
  EXPECT_EQ(verdict({.body = R"(
  .shared .b64 turns[2];
  @%first mbarrier.init.shared.b64 [full], 1;
  @%first mbarrier.init.shared.b64 [empty], 32;
  @%first mbarrier.init.shared.b64 [turns], 32;
  @%first mbarrier.init.shared.b64 [turns+8], 32;
  bar.sync 0;
  mov.u32 %r1, 0; shr.u32 %r2, %thread, 5;
  setp.lt.u32 %p0, %r2, 2; @%p0 bra consume;
  @!%leader ret;
produce:
  not.b32 %r4, %r1; and.b32 %r4, %r4, 1;
  WAIT(empty, %r4)
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 128, [full];
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 8; @%p0 bra produce;
  ret;
consume:
  mov.u32 %r3, turns; mad.lo.u32 %r5, %r2, 8, %r3; xor.b32 %r6, %r2, 1;
  add.u32 %r4, %r1, %r6; and.b32 %r4, %r4, 1; mad.lo.u32 %r6, %r6, 8, %r3;
  WAIT(%r5, %r4)
  WAIT(full, %r2)
  ld.shared.u32 %r7, [tile];
  fence.proxy.async;
  mbarrier.arrive.shared.b64 _, [%r6];
  mbarrier.arrive.shared.b64 _, [empty];
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra consume;)",
                     .block = {96}}),
            "");
}

// A status word guards a value of its own, with volatile accesses and __threadfence().
TEST(Protocols, DecoupledLookBack) {
  EXPECT_EQ(verdict({.body = R"(
  mov.u32 %r1, %ctaid.x; mov.u32 %r5, 1;
  mad.wide.u32 %rd0, %r1, 4, %flags; mad.wide.u32 %rd1, %r1, 4, %out;
  @%block0 bra publish;
  sub.s32 %r2, %r1, %thread; max.s32 %r2, %r2, 1;
  mad.wide.u32 %rd2, %r2, 4, %flags; mad.wide.u32 %rd3, %r2, 4, %out;
poll:
  ld.volatile.global.u32 %r3, [%rd2+-4];
  setp.eq.u32 %p0, %r3, 0; vote.sync.any.pred %p0, %p0, -1; @%p0 bra poll;
  membar.gl;
  ld.global.cg.u32 %r5, [%rd3+-4];
  redux.sync.max.u32 %r5, %r5, -1; add.u32 %r5, %r5, 1;
publish:
  @!%first ret;
  st.global.cg.u32 [%rd1], %r5;
  membar.gl;
  st.volatile.global.u32 [%rd0], 2;)",
                     .grid = {40}}),
            "");
}

TEST(Protocols, TheLastBlockReducesAndResetsTheCounterWithAPlainStore) {
  EXPECT_EQ(verdict({.body = R"(
  @!%first bra meet;
  mov.u32 %r1, %ctaid.x; mad.wide.u32 %rd0, %r1, 4, %out;
  st.global.u32 [%rd0], %r1;
  membar.gl;
  atom.global.inc.u32 %r1, [%flags], 300;
  membar.gl;
  st.shared.u32 [tile], %r1;
meet:
  bar.sync 0;
  ld.shared.u32 %r1, [tile]; setp.ne.u32 %p0, %r1, 299; @%p0 ret;
  mad.wide.u32 %rd0, %thread, 16, %out; ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%rd0];
  setp.eq.u32 %p0, %thread, 33; @%p0 st.global.u32 [%flags], 0;)",
                     .grid = {300},
                     .block = {96}}),
            "");
}

// The top bit of the counter flips once every block has arrived.
TEST(Protocols, AGridBarrierInALoop) {
  EXPECT_EQ(verdict({.body = R"(
  mov.u32 %r1, 0;
round:
  mov.u32 %r2, %ctaid.x; add.u32 %r2, %r2, %r1; rem.u32 %r2, %r2, 6;
  mad.lo.u32 %r2, %r2, 64, %thread; xor.b32 %r2, %r2, %r1; mad.wide.u32 %rd0, %r2, 4, %out;
  ld.global.u32 %r3, [%rd0]; add.u32 %r3, %r3, 1; st.global.u32 [%rd0], %r3;
  barrier.sync 0;
  @!%first bra pass;
  selp.u32 %r4, 0x7FFFFFFB, 1, %block0;
  atom.add.release.gpu.u32 %r4, [%flags], %r4;
poll:
  ld.acquire.gpu.u32 %r5, [%flags]; xor.b32 %r5, %r5, %r4;
  setp.ge.s32 %p0, %r5, 0; @%p0 bra poll;
pass:
  barrier.sync 0;
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5; @%p0 bra round;)",
                     .grid = {6},
                     .block = {64}}),
            "");
}

// Every thread polls the semaphore, and a reducing barrier ends the wait.
TEST(Protocols, SerialSplitKWithASemaphore) {
  EXPECT_EQ(verdict({.body = R"(
  mov.u32 %r1, %ctaid.x; mov.u32 %r2, -1;
poll:
  @%first ld.global.acquire.gpu.b32 %r2, [%flags];
  setp.ne.u32 %p0, %r2, %r1; bar.red.and.pred %p0, 0, %p0; @%p0 bra poll;
  mad.wide.u32 %rd0, %thread, 4, %out;
  ld.global.u32 %r3, [%rd0]; add.u32 %r3, %r3, 1; st.global.u32 [%rd0], %r3;
  bar.sync 0;
  add.u32 %r1, %r1, 1; @%first st.global.release.gpu.b32 [%flags], %r1;)",
                     .grid = {5},
                     .block = {64}}),
            "");
}

TEST(Protocols, ABulkStoreIsPublishedToAnotherBlocksBulkLoad) {
  EXPECT_EQ(verdict({.body = R"(
  @!%block0 bra consume;
  st.shared.v4.u32 [tile], {1, 2, 3, 4};
  fence.proxy.async.shared::cta;
  cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;
  cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
  fence.acq_rel.gpu; red.relaxed.gpu.add.u32 [%flags], 1;
  ret;
consume:
  ld.acquire.gpu.u32 %r1, [%flags]; setp.eq.u32 %p0, %r1, 0; @%p0 bra consume;
  mbarrier.init.shared.b64 [full], 1;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%out], 16, [full];
  WAIT(full, 0))",
                     .grid = {3},
                     .block = {1}}),
            "");
}

// The tiles of cooperative groups that span several warps.
TEST(Protocols, OneLaneAcquiresAndTellsItsWarpWithAShuffle) {
  const auto with = [](const std::string& telling) {
    return verdict({.body = R"(
  @%first st.shared.u32 [tile+512], 0;
  bar.sync 0;
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1; st.shared.u32 [%r1], 1;
  bar.warp.sync -1;
  @%leader atom.acq_rel.cta.shared.add.u32 %r2, [tile+512], 1;)" +
                            telling + R"(
  setp.eq.u32 %p0, %r2, 1; xor.b32 %r1, %r1, 128;
  @%p0 ld.shared.u32 %r3, [%r1];
  bar.warp.sync -1;
  xor.b32 %r1, %r1, 4; @%p0 st.shared.u32 [%r1], 2;)",
                    .block = {64}});
  };
  EXPECT_EQ(with("shfl.sync.idx.b32 %r2, %r2, 0, 31, -1;"), "");
  EXPECT_EQ(with(R"(@%leader bra tell; shfl.sync.idx.b32 %r2, %r2, 0, 31, -1; bra told;
                    tell: shfl.sync.idx.b32 %r2, %r2, 0, 31, -1; told:)"),
            "");
  EXPECT_NE(with("mov.u32 %r2, 1;"), "");
}

TEST(Protocols, EveryThreadTakesOneLock) {
  EXPECT_EQ(verdict({.body = R"(
lock:
  atom.global.cas.b32 %r1, [%flags], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra lock;
  membar.gl;
  ld.global.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.global.u32 [%out], %r2;
  membar.gl;
  atom.global.exch.b32 %r1, [%flags], 0;)",
                     .grid = {2},
                     .block = {40}}),
            "");
}

}  // namespace
}  // namespace gpusim::test
