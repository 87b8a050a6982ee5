#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::HasSubstr;

// The one finding's first site, after checking its kind.
Site stall_of(const Snippet& snippet, const std::string& kind) {
  const Report report = run_with_out(snippet);
  EXPECT_EQ(error_kinds(report), kind) << to_text(report);
  return report.findings.at(0).sites.at(0);
}

TEST(Stall, AnMbarrierThatNeverCompletesIsDescribed) {
  const Site site = stall_of({.body = R"(.shared .b64 full;
                                         mbarrier.init.shared.b64 [full], 2;
                                         mbarrier.arrive.expect_tx.shared.b64 _, [full], 64;
                                         spin: mbarrier.try_wait.parity.shared.b64 %p0, [full], 0;
                                         @!%p0 bra spin;)",
                              .block = {1}},
                             "deadlock");
  EXPECT_EQ(site.line, 4);
  EXPECT_EQ(
      site.label,
      "waits on the mbarrier at byte 0 of shared variable 'full': phase 0 has 1 of 2 arrivals "
      "pending, and 0 bytes delivered of 64 expected");
}

TEST(Stall, ASpinLoopThatCountsIsStillADeadlock) {
  const Site site = stall_of({.body = R"(mov.u32 %r1, 0;
                                         spin: add.u32 %r1, %r1, 1;
                                         ld.volatile.global.u32 %r0, [%out+8];
                                         setp.eq.u32 %p0, %r0, 0;
                                         @%p0 bra spin;)",
                              .grid = {3},
                              .block = {1}},
                             "deadlock");
  EXPECT_EQ(site.label, "waits for a change to byte 8 of buffer 'out'");
}

TEST(Stall, ALongLoopThatChecksAFlagIsNoDeadlock) {
  RunOptions options = kUnchecked;
  options.max_steps = 1'000'000;
  EXPECT_THAT(out_of({.body = R"(mov.u32 %r1, 0;
                                 work: add.u32 %r1, %r1, 1;
                                 ld.volatile.global.u32 %r0, [%out];
                                 setp.ne.u32 %p0, %r0, 0;
                                 @%p0 exit;
                                 setp.lt.u32 %p0, %r1, 100000;
                                 @%p0 bra work;
                                 st.global.u32 [%out], %r1;)",
                      .block = {1}},
                     1, options),
              Each(100000));
}

TEST(Stall, AWarpThatSkipsItsWarpgroupsCommitIsWaitedFor) {
  const Snippet snippet{
      .body = "setp.lt.u32 %p0, %thread, 96; @%p0 wgmma.commit_group.sync.aligned;",
      .block = {256}};
  EXPECT_EQ(stall_of(snippet, "deadlock").label, "waits for the other warps of its warpgroup");
}

TEST(Stall, ANamedBarrierThatLacksThreadsIsDescribed) {
  EXPECT_EQ(stall_of({.body = "bar.sync 3, 96;", .block = {64}}, "deadlock").label,
            "waits at barrier 3, where 64 of 96 threads have arrived");
}

TEST(Stall, AClusterWaitWithoutAnArrivalIsADeadlock) {
  EXPECT_THAT(
      stall_of({.body = "barrier.cluster.wait;", .grid = {2}, .cluster = Dim3{2}}, "deadlock")
          .label,
      HasSubstr("cluster barrier"));
}

TEST(Stall, AnEmptyEndlessLoopIsADeadlock) {
  EXPECT_EQ(stall_of({.body = "\nforever: bra forever;"}, "deadlock").line, 2);
}

TEST(Stall, AnEndlessLoopThatWorksHitsTheStepLimit) {
  RunOptions options = kUnchecked;
  options.max_steps = 100'000;
  const Report report =
      run_with_out({.body = "forever: red.global.add.u32 [%out], 1; bra forever;"}, 1, options);
  EXPECT_EQ(error_kinds(report), "step-limit");
}

TEST(Stall, BarriersDoNotWaitForWarpsThatHaveExited) {
  EXPECT_THAT(out_of({.body = R"(setp.ge.u32 %p0, %thread, 40;
                                 @%p0 exit;
                                 bar.red.popc.u32 %r0, 0, !%p0;
                                 barrier.cluster.arrive;
                                 barrier.cluster.wait;
                                 st.global.u32 [%out], %r0;)",
                      .block = {128}},
                     1),
              Each(40));
}

TEST(Stall, AFaultCountsTheInstructionsThatLedToIt) {
  const Stats finished = run_with_out({.body = "mov.u32 %r0, 1; exit;"}).stats;
  const Stats trapped = run_with_out({.body = "mov.u32 %r0, 1; trap;"}).stats;
  EXPECT_EQ(trapped.warp_instructions, finished.warp_instructions);
  EXPECT_EQ(trapped.thread_instructions, finished.thread_instructions);
}

TEST(Stall, AGridOfEndlessLoopsIsFoundWithFewSteps) {
  const Report report = run_with_out({.body = "forever: bra forever;", .grid = {20}});
  EXPECT_EQ(error_kinds(report), "deadlock");
  EXPECT_LT(report.stats.warp_instructions, 1'000'000);
}

TEST(Stall, ALoopThatOnlyWatchesTheClockIsNoDeadlock) {
  EXPECT_THAT(r0_of(R"(wait: mov.u32 %r0, %clock;
                       shr.u32 %r0, %r0, 20;
                       setp.eq.u32 %p0, %r0, 0;
                       @%p0 bra wait;)"),
              Each(1));
}

}  // namespace
}  // namespace gpusim::test
