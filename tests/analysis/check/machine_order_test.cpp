// Where the machine code gives more order than the manual, or less than a barrier seems to.
#include "tests/analysis/check/verdict.h"

namespace gpusim::test {
namespace {

const std::string kRefill = R"(
  mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 16, [full]; // copy
  WAIT(full, 0))";
const std::string kUse = "st.global.u32 [%out], %r3; // use\n";

// Warp 1 reads the tile, and after a barrier thread 0 refills it.
std::string refill_in_block(const std::string& reader, const std::string& issuer) {
  return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  @%first st.shared.u32 [tile], 0;
  fence.proxy.async; bar.sync 0;
  setp.eq.u32 %p1, %thread, 32;
  @%p1 ld.shared.u32 %r3, [tile]; // load
  )" + reader + "\nbar.sync 0; @%p1 " +
                               kUse + "@!%first ret;" + issuer + kRefill,
                       .block = {64}});
}

TEST(MachineOrder, ABarrierDoesNotFinishALoadForACopy) {
  EXPECT_EQ(refill_in_block("", ""), "missing-proxy-fence: copy load");
  EXPECT_EQ(refill_in_block("mov.u32 %r4, %r3;", ""), "missing-proxy-fence: copy load");
  for (const char* finish : {"@%p1 st.global.u32 [%out+4], %r3;", "fence.acq_rel.cta;",
                             "bar.sync 0; @%p1 st.global.u32 [%out+4], %r3;"}) {
    EXPECT_EQ(refill_in_block(finish, ""), "warning:refill-without-proxy-fence: copy load");
  }
  EXPECT_EQ(refill_in_block("fence.proxy.async;", ""), "");
  EXPECT_EQ(refill_in_block("", "fence.proxy.async;"), "");
}

// Block 1 accesses block 0's tile, or one of its mbarriers, and signals.
std::string across_blocks(const std::string& access, const std::string& signal,
                          const std::string& after_signal, const std::string& owner) {
  return marked_lines({.body = R"(
  mbarrier.init.shared.b64 [empty], 1;
  mbarrier.init.shared.b64 [full], 1;
  st.shared.u32 [tile], 0;
  fence.proxy.async;
  CLUSTER_SYNC()
  @%block0 bra owner;
  mov.u32 %r1, tile; mapa.shared::cluster.u32 %r1, %r1, 0;
  mov.u32 %r2, empty; mapa.shared::cluster.u32 %r2, %r2, 0;
  )" + access + " // access\n" +
                               signal + "\n" + after_signal + "ret;\nowner:\n" + owner,
                       .grid = {2},
                       .block = {1},
                       .cluster = Dim3{2}});
}

const std::string kLoad = "ld.shared::cluster.u32 %r3, [%r1];";
const std::string kArrive = "mbarrier.arrive.shared::cluster.b64 _, [%r2];";
const std::string kRelaxedBarrier = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";

TEST(MachineOrder, AFenceInAnotherBlockDoesNotFinishALoad) {
  const auto with = [](const std::string& signal) {
    return across_blocks(kLoad, signal, kUse + "CLUSTER_SYNC()",
                         "WAIT(empty, 0) fence.proxy.async;" + kRefill + "CLUSTER_SYNC()");
  };
  EXPECT_EQ(with(kArrive), "missing-proxy-fence: access copy");
  EXPECT_EQ(with("fence.proxy.async;" + kArrive), "");
  EXPECT_EQ(with("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r2];"), "");
}

TEST(MachineOrder, ABlockOutlivesWhatIsStillOnItsWay) {
  const std::string early = "exit-during-remote-access: access";
  EXPECT_EQ(across_blocks(kLoad, kArrive, kUse, "WAIT(empty, 0)"), early);
  EXPECT_EQ(across_blocks(kLoad, kUse + kArrive, "", "WAIT(empty, 0)"), "");
  const std::string store = "st.shared::cluster.u32 [%r1], 1;";
  EXPECT_EQ(across_blocks(store, kArrive, "", "WAIT(empty, 0)"), early);
  EXPECT_EQ(across_blocks(store, "fence.acq_rel.cluster;" + kArrive, "", "WAIT(empty, 0)"), "");
  EXPECT_EQ(across_blocks(kArrive, "", "", "WAIT(empty, 0)"), "");
  for (const std::string& access : {store, kArrive}) {
    EXPECT_EQ(across_blocks(access, kRelaxedBarrier, "", kRelaxedBarrier), early);
    EXPECT_EQ(across_blocks(access, "CLUSTER_SYNC()", "", "CLUSTER_SYNC()"), "");
  }
}

TEST(MachineOrder, ARelaxedBarrierDoesNotBringAnArrivalInBeforeAnInval) {
  const auto with = [](const std::string& barrier) {
    return across_blocks(kArrive, barrier, "CLUSTER_SYNC()",
                         barrier + "\nmbarrier.inval.shared.b64 [empty]; // inval\nCLUSTER_SYNC()");
  };
  EXPECT_EQ(with(kRelaxedBarrier), "mbarrier-init-race: access inval");
  EXPECT_EQ(with("CLUSTER_SYNC()"), "");
}

TEST(MachineOrder, OneLaneSignalsForThoseThatItHasMet) {
  const auto with = [](const std::string& meeting) {
    return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  bar.sync 0;
  mov.u32 %r1, %laneid; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, 4, %r2;
  @!%warp0 bra consume;
  st.shared.u32 [%r2], %r1; // store
  )" + meeting + R"(
  @%first mbarrier.arrive.shared.b64 _, [full];
  ret;
consume:
  WAIT(full, 0)
  ld.shared.u32 %r3, [%r2]; // load
  mad.wide.u32 %rd0, %r1, 4, %out; st.global.u32 [%rd0], %r3; // use)",
                         .block = {64}});
  };
  EXPECT_EQ(with(""), "data-race: load store use");
  EXPECT_EQ(with("bar.warp.sync -1;"), "");
  for (const char* meeting :
       {"shfl.sync.bfly.b32 %r4, %r1, 1, 31, -1;", "elect.sync _|%p1, -1;",
        "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r4, %r5}, {%r1}, {%r1}, {%r1, %r1};"}) {
    EXPECT_EQ(with(meeting), "warning:warp-synchronous: load store") << meeting;
  }
  const char* const half =
      "setp.lt.u32 %p1, %r1, 16; @%p1 shfl.sync.bfly.b32 %r4, %r1, 1, 31, 0xffff;";
  EXPECT_EQ(with(half), "data-race: load store use");
}

// Warp 0 copies a word to the tile, and warp 1 reads it after `wait`.
std::string receive(const std::string& wait) {
  return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  fence.proxy.async; bar.sync 0;
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
  @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%in], 16, [full]; // copy
  @%warp0 bra done;
  )" + wait + R"(
  ld.shared.u32 %r3, [tile]; // load
  mad.wide.u32 %rd0, %thread, 4, %out; st.global.u32 [%rd0], %r3; // use
done:
  WAIT(full, 0))",
                       .block = {64}});
}

TEST(MachineOrder, OneLaneWaitsForThoseThatItMeetsAfterwards) {
  const std::string wait = "@!%leader bra on; WAIT(full, 0) on:";
  EXPECT_EQ(receive(wait + "vote.sync.all.pred %p1, %leader, -1;"), "");
  EXPECT_NE(receive(wait).find("copy load use"), std::string::npos);
}

TEST(MachineOrder, ARelaxedWaitForACopyIsAWarning) {
  const std::string wait =
      "again: mbarrier.try_wait.parity.relaxed.cta.shared.b64 %p1, [full], 0; @!%p1 bra again;";
  EXPECT_EQ(receive(wait), "warning:relaxed-wait: copy load");
  EXPECT_EQ(receive(wait + "fence.acq_rel.cta;"), "");
}

TEST(MachineOrder, ATestThatSteersNothingOrdersNothing) {
  const auto with = [](const std::string& use) {
    return marked_lines({.body = R"(
  @%first mbarrier.init.shared.b64 [full], 1;
  bar.sync 0;
  @!%leader ret;
  @%first st.global.u32 [%out], 1; // first
  @%first mbarrier.arrive.shared.b64 _, [full];
  @%first st.relaxed.cta.u32 [%flags], 1;
  @%first ret;
poll:
  ld.relaxed.cta.u32 %r2, [%flags]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;
  mbarrier.test_wait.parity.shared.b64 %p1, [full], 0;
  )" + use + "st.global.u32 [%out], 2; // second",
                         .block = {64}});
  };
  EXPECT_EQ(with("@%p1 "), "");
  EXPECT_EQ(with("selp.u32 %r4, 1, 0, %p1; st.global.u32 [%out+4], %r4;"),
            "weak-flag: first second");
}

// Thread 32 of block 0 runs `first`, and then thread 0 sets a relaxed flag. Block 1 polls it.
std::string through_flag(const std::string& first, const std::string& between,
                         const std::string& second) {
  return marked_lines({.body = R"(
  @!%block0 bra consume;
  setp.eq.u32 %p1, %thread, 32;
  @%p1 )" + first + " // first\n" +
                               between + R"(
  @%first st.relaxed.gpu.global.u32 [%flags], 1;
  @%p1 st.global.u32 [%out+4], %r5; // use
  ret;
consume:
  @!%first ret;
poll:
  ld.relaxed.gpu.global.u32 %r2, [%flags]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;
  )" + second + " // second\n" +
                               kUse,
                       .grid = {2},
                       .block = {64}});
}

TEST(MachineOrder, AFencedWriteIsSeenByALoadThatSkipsTheCache) {
  const std::string store = "st.global.u32 [%in], 7; mov.u32 %r5, 0;";
  const std::string fence = "fence.acq_rel.gpu;";
  const std::string load = "ld.global.u32 %r3, [%in];";
  const std::string skipping = "ld.global.cg.u32 %r3, [%in];";
  const std::string error = "weak-flag: first second use";
  EXPECT_EQ(through_flag(store, "bar.sync 0;" + fence, fence + load), "");
  EXPECT_EQ(through_flag(store, "bar.sync 0;" + fence, load), error);
  EXPECT_EQ(through_flag(store, "bar.sync 0;" + fence, skipping),
            "warning:weak-flag: first second");
  EXPECT_EQ(through_flag(store, "bar.sync 0;", skipping), error);
  EXPECT_EQ(through_flag(store, fence + "bar.sync 0;", fence + load),
            "warning:weak-flag: first second");
}

TEST(MachineOrder, AStoreThatSkipsTheCacheMayBePolled) {
  const auto with = [](const std::string& store, const std::string& load) {
    return marked_lines({.body = R"(
  @!%first ret;
  @%block0 )" + store + R"(.u32 [%flags], 7; // first
  @%block0 ret;
poll:
  )" + load + R"(.u32 %r2, [%flags]; // second
  setp.eq.u32 %p0, %r2, 0; @%p0 bra poll;
  st.global.u32 [%out], %r2;)",
                         .grid = {2}});
  };
  EXPECT_EQ(with("st.global.cg", "ld.volatile.global"), "warning:weak-flag: first second");
  EXPECT_EQ(with("st.global.wt", "ld.relaxed.gpu.global"), "warning:weak-flag: first second");
  for (const std::string& wrong :
       {with("st.global", "ld.volatile.global"), with("st.global.cg", "ld.relaxed.cta.global")})
    EXPECT_TRUE(wrong.starts_with("data-race: first second")) << wrong;
}

TEST(MachineOrder, ALoadThatWasUsedIsOverBeforeARelaxedFlag) {
  const std::string load = "ld.global.u32 %r5, [%in];";
  const std::string store = "st.global.u32 [%in], 7; mov.u32 %r3, 0;";
  const std::string use = "@%p1 st.shared.u32 [tile], %r5;";
  const std::string error = "weak-flag: first second use";
  EXPECT_EQ(through_flag(load, use + "bar.sync 0;", store), "warning:weak-flag: first second");
  EXPECT_EQ(through_flag(load, "bar.sync 0;", store), error);
  EXPECT_EQ(through_flag(load, "bar.sync 0;" + use, store), error);
}

}  // namespace
}  // namespace gpusim::test
