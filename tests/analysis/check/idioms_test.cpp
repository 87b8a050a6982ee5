// What correct compiler output does, although the letter of the manual may frown on it.
#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

const std::string kLoadTile = R"(
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 128, [full];)";
const std::string kInitFull = "@%first mbarrier.init.shared.b64 [full], 1; bar.sync 0;";
const std::string kOwnWord = "mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1;";

// 64 x 8 x 16 halves, with all of both operands in the first 256 bytes of the tile.
const std::string kProduct = R"(
  mov.u32 %r9, tile; shr.u32 %r9, %r9, 4; cvt.u64.u32 %rd9, %r9; or.b64 %rd9, %rd9, 0x80000;
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0,%f1,%f2,%f3}, %rd9, %rd9, 0, 1, 1, 0, 0;
  wgmma.commit_group.sync.aligned;)";

TensorMap map_of_out(std::uint64_t columns, Swizzle swizzle = Swizzle::kNone) {
  return {
      "map", "out", {.dims = {columns, 4}, .strides = {128}, .box = {128, 4}, .swizzle = swizzle}};
}

TEST(Idioms, OneThreadReleasesAndAcquiresForItsBlock) {
  EXPECT_EQ(verdict({.body = R"(
  mad.wide.u32 %rd0, %thread, 4, %out;
  @!%block0 bra consume;
  st.global.u32 [%rd0], 1;
  bar.sync 0;
  @%first red.release.gpu.add.u32 [%flags], 1;
  ret;
consume:
  @!%first bra go;
  ld.acquire.gpu.u32 %r1, [%flags]; setp.eq.u32 %p0, %r1, 0; @%p0 bra consume;
go:
  bar.sync 0;
  ld.global.u32 %r1, [%rd0];)",
                     .grid = {3},
                     .block = {96}}),
            "");
}

TEST(Idioms, TheIssuerFencesAfterTheBarrierAndExitsAfterAReadWait) {
  EXPECT_EQ(verdict({.body = kOwnWord + R"(
  st.shared.u32 [%r1], 1;
  bar.sync 0;
  @%first fence.proxy.async.shared::cta;
  @%first cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 256;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group.read 0;)",
                     .block = {64}}),
            "");
}

TEST(Idioms, AWholeWarpIssuesOneStore) {
  const auto store_from = [](const std::string& source) {
    return verdict({.body = kOwnWord + R"(
  st.shared.u32 [%r1], %thread;
  fence.proxy.async.shared::cta;
  bar.sync 0;
  and.b32 %r2, %r1, -64;
  cp.async.bulk.global.shared::cta.bulk_group [%out], [)" +
                            source + R"(], 64;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;)",
                    .block = {32}});
  };
  EXPECT_EQ(store_from("tile"), "");
  EXPECT_NE(store_from("%r2"), "");
}

TEST(Idioms, OneWarpAcquiresATensorMapForItsBlock) {
  EXPECT_EQ(verdict({.body = kInitFull + R"(
  @%first tensormap.replace.tile.global_address.global.b1024.b64 [%map], %in;
  @%warp0 fence.proxy.tensormap::generic.release.gpu;
  @%warp0 fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
  bar.sync 0;
  setp.eq.u32 %p0, %thread, 40;
  @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [full], 512;
  @%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0, 0}], [full];
  WAIT(full, 0))",
                     .tensor_maps = {map_of_out(128)},
                     .block = {64}}),
            "");
}

TEST(Idioms, SomeWarpsMeetAtANamedBarrier) {
  EXPECT_EQ(verdict({.body = kOwnWord + R"(
  setp.ge.u32 %p0, %thread, 64; @%p0 ret;
  @%warp0 st.shared.u32 [%r1], 1;
  @%warp0 bar.arrive 1, 64;
  @!%warp0 bar.sync 1, 64;
  @!%warp0 ld.shared.u32 %r2, [tile];)",
                     .block = {128}}),
            "");
}

TEST(Idioms, SpecialisedWarpsReachABarrierAtDifferentPlaces) {
  const auto with = [](const std::string& barrier) {
    return verdict({.body = "@%warp0 bra other; ld.shared.u32 %r1, [tile];" + barrier + "ret;\n" +
                            "other:" + barrier + "@%first st.shared.u32 [tile], 1;",
                    .block = {64}});
  };
  EXPECT_EQ(with("barrier.sync 0;"), "");
  EXPECT_EQ(with("bar.sync 0;"), "warning:barrier-in-each-role");
}

TEST(Idioms, AWaitOfBlockScopeReceivesAMulticast) {
  EXPECT_EQ(verdict({.body = kInitFull + R"(
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  CLUSTER_SYNC()
  and.pred %p0, %first, %block0; mov.b16 %h0, 3;
  @%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%in], 128, [full], %h0;
  WAIT(full, 0)
  ld.shared.u32 %r1, [tile];
  CLUSTER_SYNC())",
                     .grid = {2},
                     .cluster = Dim3{2}}),
            "");
}

TEST(Idioms, BytesCompleteBeforeTheyAreExpected) {
  EXPECT_EQ(verdict({.body = kInitFull + R"(
  @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 128, [full];
  mbarrier.test_wait.parity.shared.b64 %p0, [full], 0;
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;
  WAIT(full, 0)
  ld.shared.u32 %r1, [tile];)"}),
            "");
}

TEST(Idioms, ACopyThatReadsNothingMayHaveAnyAddress) {
  EXPECT_EQ(verdict({.body = R"(
  cp.async.cg.shared.global [tile], [%in+65536], 16, 0;
  cp.async.cg.shared.global [tile+16], [%in+65536], 16, %first;
  cp.async.wait_all;
  ld.shared.u32 %r1, [tile+16]; add.u32 %r1, %r1, 1;)",
                     .block = {1}}),
            "");
}

TEST(Idioms, BlocksReduceIntoTheSameAddresses) {
  EXPECT_EQ(verdict({.body = R"(
  st.shared.v4.u32 [tile], {1, 2, 3, 4};
  fence.proxy.async;
  cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [tile], 16;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group.read 0;)",
                     .grid = {5},
                     .block = {1}}),
            "");
}

TEST(Idioms, CopiesArriveWithoutNoincAfterAWaitOnAFreshMbarrier) {
  EXPECT_EQ(verdict({.body = kOwnWord + R"(
  @%first mbarrier.init.shared.b64 [full], 64;
  @%first mbarrier.init.shared.b64 [empty], 1;
  bar.sync 0;
  WAIT(empty, 1)
  cp.async.ca.shared.global [%r1], [%in], 4;
  cp.async.mbarrier.arrive.shared.b64 [full];
  mbarrier.arrive.shared.b64 _, [full];
  WAIT(full, 0)
  xor.b32 %r1, %r1, 132; ld.shared.u32 %r2, [%r1];)",
                     .block = {64}}),
            "");
}

TEST(Idioms, UnwrittenBytesAreShuffledAndCopiedAsPadding) {
  EXPECT_EQ(verdict({.body = R"(
  .local .align 8 .b8 pair[8];
  st.local.u8 [pair], 1; st.local.u32 [pair+4], 2;
  ld.local.u64 %rd0, [pair];
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 8, %r1; st.shared.u64 [%r1], %rd0;
  bar.sync 0;
  ld.shared.v2.u32 {%r2, %r3}, [tile];
  shfl.sync.idx.b32 %r2, %r2, 0, 31, -1;
  shfl.sync.idx.b32 %r8, %r9, 0, 31, -1;
  bfe.u32 %r4, %r2, 0, 8; add.u32 %r3, %r3, %r4;
  cvt.u16.u32 %h0, %r2; cvt.s32.s8 %r4, %h0; add.u32 %r3, %r3, %r4;
  prmt.b32 %r4, %r2, 0, 0x4440; add.u32 %r3, %r3, %r4;
  @%first st.global.v2.u32 [%out], {%r2, %r3};
  @%first st.global.v2.u32 [%out+8], {%r2, %r3};)"}),
            "");
}

TEST(Idioms, OneLaneSignsOffForItsWarpBeforeAnInval) {
  EXPECT_EQ(verdict({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 64;
  @%first st.shared.u32 [tile], 2;
  bar.sync 0;
  mbarrier.arrive.shared.b64 _, [full];
  match.any.sync.b32 %r1, %r9, -1;
  @!%leader ret;
  atom.acq_rel.cta.shared.add.u32 %r1, [tile], -1;
  setp.eq.u32 %p0, %r1, 1;
  @%p0 mbarrier.inval.shared.b64 [full];)",
                     .block = {64}}),
            "warning:warp-synchronous");
}

TEST(Idioms, ATileOffItsPeriodAndARaggedStoreAreWarnings) {
  const auto store = [](const std::string& source, const TensorMap& map) {
    return verdict({.body = R"(mov.u32 %r1, tile; add.u32 %r2, %r1, 1024;
fill: st.shared.u32 [%r1], 0; add.u32 %r1, %r1, 4; setp.lt.u32 %p0, %r1, %r2; @%p0 bra fill;
fence.proxy.async; cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {0, 0}], [)" +
                            source + "]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
                    .tensor_maps = {map},
                    .block = {1}});
  };
  EXPECT_EQ(store("tile+128", map_of_out(128, Swizzle::k128B)), "warning:swizzle-off-period");
  EXPECT_EQ(store("tile", map_of_out(21)), "warning:ragged-store");
}

TEST(Idioms, OnlyPlainStoresMayRepeatAValue) {
  EXPECT_EQ(verdict({.body = "st.global.u32 [%out], 7;", .grid = {2}, .block = {64}}),
            "warning:same-value-stores");
  EXPECT_EQ(verdict({.body = R"(
  @%first cp.async.ca.shared.global [tile], [%in], 4, 0;
  setp.eq.u32 %p0, %thread, 32; @%p0 st.shared.u32 [tile], 0;
  cp.async.wait_all;)",
                     .block = {64}}),
            "early-copy, unshared-wait");
}

TEST(Idioms, AllThreadsTestAWordThatOneThenExchanges) {
  const auto with = [](const std::string& guard) {
    return verdict({.body = guard + R"( ld.global.u32 %r1, [%flags];
  setp.eq.u32 %p1, %r1, 77; @%p1 trap;
  @%first atom.global.exch.b32 %r2, [%flags], 1;)",
                    .block = {64}});
  };
  EXPECT_EQ(with(""), "data-race");
  EXPECT_EQ(with("mov.u32 %r1, 0; @!%warp0"), "data-race");
  const char* const too_late = R"(@%first atom.global.exch.b32 %r2, [%flags], 1;
  ld.global.u32 %r1, [%flags]; setp.eq.u32 %p1, %r1, 77; @%p1 trap;)";
  EXPECT_EQ(verdict({.body = too_late, .block = {32}}), "warp-race");
}

TEST(Idioms, AStageIsRefilledWithoutAProxyFence) {
  const auto with = [](const std::string& barrier) {
    return verdict({.body = kInitFull + kLoadTile + "WAIT(full, 0) ld.shared.u32 %r1, [tile];" +
                            barrier + kLoadTile + "WAIT(full, 1)",
                    .block = {64}});
  };
  EXPECT_EQ(with("fence.proxy.async; bar.sync 0;"), "");
  EXPECT_EQ(with("bar.sync 0;"), "warning:refill-without-proxy-fence");
}

TEST(Idioms, CpAsyncFeedsWgmmaWithoutAProxyFence) {
  EXPECT_EQ(verdict({.body = kOwnWord + "cp.async.ca.shared.global [%r1], [%in], 4;" +
                             "cp.async.wait_all; bar.sync 0;" + kProduct +
                             "wgmma.wait_group.sync.aligned 0;",
                     .block = {128}}),
            "warning:cp-async-to-wgmma");
}

TEST(Idioms, AnAccumulatorIsReadBeforeTheWait) {
  EXPECT_EQ(verdict({.body = kOwnWord + "st.shared.u32 [%r1], 0; fence.proxy.async; bar.sync 0;" +
                             kProduct + "add.f32 %f9, %f0, %f1; wgmma.wait_group.sync.aligned 0;",
                     .block = {128}}),
            "warning:accumulator-before-wait");
}

}  // namespace
}  // namespace gpusim::test
