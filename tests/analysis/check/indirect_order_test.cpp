// Order that follows from the rules with no acquire or wait to stand for it, and its near misses.
#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

std::string verdict_on_remote_flag(const std::string& before_flag) {
  return verdict({.body = R"(
  @%first st.shared.u32 [tile], 0;
  CLUSTER_SYNC()
  @!%first ret;
  @%block0 bra poll;
  mov.u32 %r1, tile; mapa.shared::cluster.u32 %r1, %r1, 0;)" +
                          before_flag + R"(
  st.relaxed.cluster.shared::cluster.u32 [%r1], 1;
  ret;
poll:
  ld.relaxed.cluster.shared.u32 %r2, [tile]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;)",
                  .grid = {2},
                  .cluster = Dim3{2}});
}

TEST(IndirectOrder, ABlockMayExitOnceItHasSeenARemoteFlag) {
  EXPECT_EQ(verdict_on_remote_flag(""), "");
}

TEST(IndirectOrder, ARelaxedFlagSaysNothingOfOtherRemoteAccesses) {
  EXPECT_EQ(verdict_on_remote_flag("st.shared::cluster.u32 [%r1+4], 1;"),
            "exit-during-remote-access");
  EXPECT_EQ(verdict_on_remote_flag("st.relaxed.cluster.shared::cluster.u32 [%r1+4], 1;"),
            "exit-during-remote-access");
}

// Nobody waits for phase 0. Warp 1 polls for `out`, which orders nothing, so that it really does
// wait for phase 1.
std::string verdict_on_skipped_phase(const std::string& after_first_arrival) {
  return verdict({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  bar.sync 0;
  @%first mbarrier.arrive.shared.b64 _, [full];)" +
                          after_first_arrival + R"(
  @%first st.shared.u32 [tile], 1;
  @%first mbarrier.arrive.shared.b64 _, [full];
  @%first st.relaxed.cta.u32 [%out], 1;
  @%warp0 ret;
poll:
  ld.relaxed.cta.u32 %r2, [%out]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;
  WAIT(full, 1)
  ld.shared.u32 %r1, [tile];)",
                  .block = {64}});
}

TEST(IndirectOrder, APhaseIsKnownToBeCompleteFromItsArrivals) {
  EXPECT_EQ(verdict_on_skipped_phase("bar.sync 0;"), "");
  EXPECT_EQ(verdict_on_skipped_phase(""), "weak-flag");
}

std::string verdict_on_refill(const std::string& accesses) {
  return verdict({.body = R"(
  @!%first ret;
  mbarrier.init.shared.b64 [full], 1;
  st.shared.u32 [tile], 0; fence.proxy.async;)" +
                          accesses + R"(
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 16, [full];
  WAIT(full, 0))"});
}

TEST(IndirectOrder, OnlyALaterReadOfTheSameBytesExcusesAProxyFence) {
  EXPECT_EQ(verdict_on_refill("st.shared.u8 [tile], 1; ld.shared.u32 %r1, [tile];"),
            "warning:refill-without-proxy-fence");
  for (const char* accesses : {"ld.shared.u32 %r1, [tile]; st.shared.u8 [tile], 1;",
                               "st.shared.u8 [tile], 1; ld.shared.u8 %r1, [tile+1];"}) {
    EXPECT_EQ(verdict_on_refill(accesses), "missing-proxy-fence");
  }
}

TEST(IndirectOrder, AThreadStillKnowsWhatItsAtomicSawAfterAStrongStore) {
  EXPECT_EQ(verdict({.body = R"(
  @!%leader ret;
  @%first st.relaxed.gpu.u32 [%out], 1;
  @%first ret;
poll:
  atom.relaxed.cta.add.u32 %r1, [%out], 0; setp.eq.u32 %p0, %r1, 0; @%p0 bra poll;
  st.relaxed.cta.u32 [%out], 2;
  st.u32 [%out], 3;)",
                     .block = {64}}),
            "");
}

// Warp 0 releases `tile`, warp 1 carries the flag on to 3, and warp 2 acquires it.
std::string verdict_on_relay(const std::string& last_write) {
  return verdict({.body = R"(
  @!%leader ret;
  @%first st.shared.u32 [tile], 1;
  @%first st.release.cta.u32 [%flags], 1;
  @%first ret;
  setp.eq.u32 %p1, %thread, 64;
poll:
  ld.relaxed.cta.u32 %r1, [%out]; setp.eq.and.u32 %p0, %r1, 0, %p1; @%p0 bra poll;
  @%p1 ld.acquire.cta.u32 %r1, [%flags];
  @%p1 ld.shared.u32 %r1, [tile];
  @%p1 ret;
relay:
  ld.relaxed.cta.u32 %r1, [%flags]; setp.eq.u32 %p0, %r1, 0; @%p0 bra relay;
  red.release.cta.add.u32 [%flags], 1;)" +
                          last_write + "st.relaxed.cta.u32 [%out], 1;",
                  .block = {96}});
}

TEST(IndirectOrder, AStoreCarriesOnOnlyItsOwnThreadsReleases) {
  EXPECT_EQ(verdict_on_relay("red.relaxed.cta.add.u32 [%flags], 1;"), "");
  EXPECT_EQ(verdict_on_relay("st.relaxed.cta.u32 [%flags], 3;"), "weak-flag");
}

// Thread 0 writes the tile, and thread 32 reads it. Thread 64 is there to meddle with the flag.
std::string verdict_in_turns(const std::string& writer, const std::string& reader,
                             const std::string& meddler) {
  return marked_lines({.body = R"(
  @!%leader ret;
  setp.eq.u32 %p1, %thread, 32; @%p1 bra reader;
  @!%first bra meddler;
  st.shared.u32 [tile], 1; // store
  st.release.cta.u32 [%flags], 1;)" +
                               writer + "ret;\nmeddler:" + meddler + "ret;\nreader:" + reader + R"(
  ld.shared.u32 %r3, [tile]; // load
  st.global.u32 [%out], %r3; // use)",
                       .block = {96}});
}

std::string await(const std::string& address, int value, const std::string& sem = "relaxed") {
  return "{ again: ld." + sem + ".cta.u32 %r1, [" + address + "]; setp.ne.u32 %p0, %r1, " +
         std::to_string(value) + "; @%p0 bra again; }";
}

TEST(IndirectOrder, AnAcquireCompletesAnEarlierRelaxedReadOfItsAddress) {
  const auto with = [](const std::string& address) {
    return verdict_in_turns("",
                            await("%flags", 1) + "st.relaxed.cta.u32 [%flags+4], 1;" +
                                await("%flags", 2) + "ld.acquire.cta.u32 %r1, [" + address + "];",
                            await("%flags+4", 1) + "st.relaxed.cta.u32 [%flags], 2;");
  };
  EXPECT_EQ(with("%flags"), "");
  EXPECT_EQ(with("%flags+8"), "weak-flag: load store use");
}

TEST(IndirectOrder, ARelaxedWriteRepeatsItsThreadsReleaseAfterAnothersStore) {
  const std::string overwrite = await("%flags", 1) + "st.relaxed.cta.u32 [%flags], 2;";
  const std::string again = await("%flags", 2) + "st.relaxed.cta.u32 [%flags], 3;";
  EXPECT_EQ(verdict_in_turns(again, await("%flags", 3, "acquire"), overwrite), "");
  const std::string late = await("%flags+4", 1) + await("%flags", 2, "acquire");
  EXPECT_NE(verdict_in_turns("", late, overwrite + "st.relaxed.cta.u32 [%flags+4], 1;")
                .find("load store use"),
            std::string::npos);
}

TEST(IndirectOrder, AnAtomicReleasesWhatItAcquiresAtANarrowerScope) {
  const auto with = [](const std::string& sem) {
    return marked_lines({.body = R"(
  @!%leader ret;
  @!%block0 bra consume;
  @%first st.global.u32 [%in], 7; // store
  @%first red.release.cta.add.u32 [%flags], 1;
  @%first ret;)" + await("%flags", 1) +
                                 "atom." + sem + R"(.gpu.add.u32 %r1, [%flags], 1;
  st.relaxed.gpu.u32 [%flags+4], 1;
  ret;
consume:
  @!%first ret;
poll:
  ld.relaxed.gpu.u32 %r1, [%flags+4]; setp.eq.u32 %p0, %r1, 0; @%p0 bra poll;
  ld.acquire.gpu.u32 %r1, [%flags];
  ld.global.u32 %r3, [%in]; // load
  st.global.u32 [%out], %r3; // use)",
                         .grid = {2},
                         .block = {64}});
  };
  EXPECT_EQ(with("acq_rel"), "");
  EXPECT_EQ(with("release"), "warning:weak-flag: load store");
  EXPECT_NE(with("acquire"), "");
}

TEST(IndirectOrder, ALanesArrivalTellsOnlyThatLaneOfThePhaseBefore) {
  const auto with = [](const std::string& barrier) {
    return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 2;
  bar.sync 0;
  @%warp0 bra consume;
  @!%leader ret;
  mbarrier.arrive.shared.b64 _, [full]; WAIT(full, 0)
  st.shared.u32 [tile], 1; // store
  mbarrier.arrive.shared.b64 _, [full];
  st.relaxed.cta.u32 [%flags], 1;
  ret;
consume:
  @!%first bra all;
  mbarrier.arrive.shared.b64 _, [full]; WAIT(full, 0)
  mbarrier.arrive.shared.b64 _, [full];
  st.relaxed.cta.u32 [%flags+4], 1;
all:)" + await("%flags", 1) + await("%flags+4", 1) +
                                 barrier + R"(WAIT(full, 1)
  ld.shared.u32 %r3, [tile]; // load
  mad.wide.u32 %rd0, %thread, 4, %out; st.global.u32 [%rd0], %r3; // use)",
                         .block = {64}});
  };
  EXPECT_EQ(with("bar.warp.sync -1;"), "");
  EXPECT_EQ(with(""), "weak-flag: load store use");
}

TEST(IndirectOrder, ABlockMayExitOnceItHasSeenEachLanesFlag) {
  const auto with = [](const std::string& pollers) {
    return marked_lines({.body = R"(
  mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 4, %r1;
  st.shared.u32 [%r1], 0;
  CLUSTER_SYNC()
  @%block0 bra owner;
  mapa.shared::cluster.u32 %r1, %r1, 0;
  st.relaxed.cluster.shared::cluster.u32 [%r1], 1; // flag
  ret;
owner:
  setp.ge.u32 %p0, %thread, )" + pollers +
                                 R"(; @%p0 ret;
poll:
  ld.relaxed.cluster.shared.u32 %r2, [%r1]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;)",
                         .grid = {2},
                         .cluster = Dim3{2}});
  };
  EXPECT_EQ(with("32"), "");
  EXPECT_EQ(with("31"), "exit-during-remote-access: flag");
}

TEST(IndirectOrder, ACommitIsRememberedHoweverManyOtherLanesMake) {
  const auto with = [](const std::string& pending) {
    return verdict({.body = R"(
  @%first cp.async.ca.shared.global [tile], [%in], 4;
  @%first cp.async.commit_group;
  mov.u32 %r1, 0;
more:
  @!%first cp.async.commit_group;
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 10000; @%p0 bra more;
  cp.async.wait_group )" + pending +
                            "; @%first ld.shared.u32 %r2, [tile]; cp.async.wait_all;"});
  };
  EXPECT_EQ(with("0"), "");
  EXPECT_EQ(with("1"), "unwaited-copy");
}

TEST(IndirectOrder, ABlockFenceAndARelaxedClusterBarrierPublishWithinTheBlock) {
  const auto verdict_on = [](const std::string& reader) {
    return verdict({.body = R"(
  and.pred %p0, %first, %block0; @%p0 st.u32 [%out], 1;
  fence.acq_rel.cta;
  barrier.cluster.arrive.relaxed; barrier.cluster.wait;)" +
                            reader + " ld.u32 %r1, [%out];",
                    .grid = {2},
                    .block = {64},
                    .cluster = Dim3{2}});
  };
  EXPECT_EQ(verdict_on("@%block0"), "");
  EXPECT_EQ(verdict_on("@!%block0"), "weak-flag");
}

// Block 1 reads block 0's `tile` and arrives at its `empty`. Block 0 waits, and overwrites the
// tile.
std::string verdict_on_remote_reader(const std::string& arrival, const std::string& wait,
                                     const std::string& overwrite) {
  return verdict({.body = R"(
  mbarrier.init.shared.b64 [empty], 1;
  mbarrier.init.shared.b64 [full], 1;
  st.shared.u32 [tile], 0;
  fence.proxy.async;
  CLUSTER_SYNC()
  @%block0 bra poll;
  mov.u32 %r1, tile; mapa.shared::cluster.u32 %r1, %r1, 0;
  mov.u32 %r2, empty; mapa.shared::cluster.u32 %r2, %r2, 0;
  ld.shared::cluster.u32 %r3, [%r1];
  mbarrier.arrive)" + arrival +
                          R"(.shared::cluster.b64 _, [%r2];
  bra done;
poll:
  mbarrier.try_wait.parity)" +
                          wait + R"(.shared.b64 %p0, [empty], 0; @!%p0 bra poll;)" + overwrite + R"(
done:
  CLUSTER_SYNC())",
                  .grid = {2},
                  .block = {1},
                  .cluster = Dim3{2}});
}

TEST(IndirectOrder, ALoadNeedsAReleaseBeforeAnotherBlocksWrite) {
  for (const char* write : {"st.shared.u32 [tile], 1;", "red.shared.add.u32 [tile], 1;"}) {
    EXPECT_EQ(verdict_on_remote_reader("", "", write), "weak-flag");
    EXPECT_EQ(verdict_on_remote_reader(".relaxed.cluster", ".acquire.cluster", write), "weak-flag");
    EXPECT_EQ(verdict_on_remote_reader(".release.cluster", "", write), "weak-flag");
    EXPECT_EQ(verdict_on_remote_reader(".release.cluster", ".acquire.cluster", write), "");
  }
}

TEST(IndirectOrder, LaterLoadsDoNotStandForOneThatWasNotReleased) {
  // Enough different loads for the word's history to be pruned.
  std::string loads;
  for (int i = 0; i < 40; ++i) loads += "ld.shared.u8 %r3, [tile+1]; ld.shared.u32 %r3, [tile];";
  EXPECT_EQ(verdict_on_remote_reader("", "", loads + "st.shared.u32 [tile], 1;"), "weak-flag");
}

TEST(IndirectOrder, AnyArrivalFreesAStageForACopy) {
  EXPECT_EQ(verdict_on_remote_reader("", "", R"(
  fence.proxy.async;
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 16, [full];
  WAIT(full, 0))"),
            "");
}

TEST(IndirectOrder, ARelaxedClusterBarrierEndsLoadsOnlyWithinTheBlock) {
  const auto verdict_on = [](const std::string& arrival, const std::string& writer) {
    return verdict({.body = "@%block0 ld.u32 %r1, [%in]; barrier.cluster.arrive" + arrival +
                            "; barrier.cluster.wait; and.pred %p0, %first, " + writer +
                            "; @%p0 st.u32 [%in], 7;",
                    .grid = {2},
                    .block = {64},
                    .cluster = Dim3{2}});
  };
  EXPECT_EQ(verdict_on(".relaxed", "%block0"), "");
  EXPECT_EQ(verdict_on(".relaxed", "!%block0"), "weak-flag");
  EXPECT_EQ(verdict_on(".release", "!%block0"), "");
}

}  // namespace
}  // namespace gpusim::test
