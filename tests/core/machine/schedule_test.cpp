#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

RunOptions with(unsigned threads, std::uint64_t seed) {
  RunOptions options = kUnchecked;
  options.threads = threads;
  options.seed = seed;
  return options;
}

// Each warp takes a ticket after some work, and records who it was.
const Snippet kTickets{.body = R"(mov.u32 %r1, %ctaid.x;
                                  mul.lo.u32 %r2, %r1, 7919;
                                  rem.u32 %r2, %r2, 300;
                                  work: sub.s32 %r2, %r2, 1;
                                  setp.gt.s32 %p0, %r2, 0;
                                  @%p0 bra work;
                                  elect.sync _|%p1, -1;
                                  @!%p1 exit;
                                  atom.global.add.u32 %r0, [%out], 1;
                                  mad.wide.u32 %rd0, %r0, 4, %out;
                                  mad.lo.u32 %r1, %r1, 64, %thread;
                                  st.global.u32 [%rd0+4], %r1;)",
                       .grid = {100},
                       .block = {64}};

TEST(Schedule, TheSeedFixesTheOrderAtAnyThreadCount) {
  for (const std::uint64_t seed : {0, 1, 2}) {
    const Words serial = out_of(kTickets, 201, with(1, seed));
    EXPECT_EQ(serial[0], 200);
    for (const unsigned threads : {2, 7})
      EXPECT_EQ(out_of(kTickets, 201, with(threads, seed)), serial);
  }
}

TEST(Schedule, AnotherSeedGivesAnotherOrder) {
  EXPECT_NE(out_of(kTickets, 201, with(1, 0)), out_of(kTickets, 201, with(1, 1)));
}

Snippet grid_barrier(unsigned blocks, unsigned threads) {
  return {.body = R"(mov.u32 %r1, %nctaid.x;
                     setp.ne.u32 %p0, %thread, 0;
                     @%p0 bra rest;
                     red.global.add.u32 [%out], 1;
                     spin: ld.acquire.gpu.global.u32 %r0, [%out];
                     setp.lt.u32 %p1, %r0, %r1;
                     @%p1 bra spin;
                     red.global.add.u32 [%out+4], %r0;
                     rest: bar.sync 0;)",
          .grid = {blocks},
          .block = {threads}};
}

TEST(Schedule, BlocksThatWaitForLaterOnesLetThemRun) {
  for (const unsigned threads : {1, 3}) {
    EXPECT_THAT(out_of(grid_barrier(200, 64), 2, with(threads, 0)), ElementsAre(200, 200 * 200));
  }
}

TEST(Schedule, AChainOfWaitsForLaterBlocksTakesStepsInProportion) {
  const auto steps = [](unsigned blocks, std::uint64_t seed) {
    const Report report = run_with_out({.body = R"(mov.u32 %r1, %ctaid.x;
                                   mov.u32 %r2, %nctaid.x;
                                   mad.wide.u32 %rd0, %r1, 4, %out;
                                   sub.u32 %r2, %r2, %r1;
                                   spin: ld.acquire.gpu.global.u32 %r0, [%rd0+4];
                                   add.u32 %r0, %r0, 1;
                                   setp.ne.u32 %p0, %r0, %r2;
                                   @%p0 bra spin;
                                   st.release.gpu.global.u32 [%rd0], %r2;)",
                                        .grid = {blocks},
                                        .block = {1}},
                                       blocks + 1, with(1, seed));
    EXPECT_EQ(report.buffer("out").as<std::uint32_t>()[0], blocks);
    return report.stats.warp_instructions;
  };
  for (const std::uint64_t seed : {0, 1}) EXPECT_LE(steps(1000, seed), 12 * steps(100, seed));
}

TEST(Schedule, BlocksThatTakeTurnsPollOnlyAFewTimesForEach) {
  const Report report = run_with_out({.body = R"(mov.u32 %r1, %ctaid.x;
                                                 spin: ld.acquire.gpu.global.u32 %r0, [%out];
                                                 setp.ne.u32 %p0, %r0, %r1;
                                                 @%p0 bra spin;
                                                 red.release.gpu.global.add.u32 [%out], 1;
                                                 add.u32 %r1, %r1, 128;
                                                 setp.lt.u32 %p0, %r1, 12800;
                                                 @%p0 bra spin;)",
                                      .grid = {128},
                                      .block = {1}},
                                     1);
  EXPECT_EQ(report.buffer("out").as<std::uint32_t>()[0], 12800);
  // A turn takes seven steps, and about three failed polls of three. Idle sweeps would double
  // those.
  EXPECT_LE(report.stats.warp_instructions, 12800 * (7 + 4 * 3));
}

TEST(Schedule, AGridBarrierOverMoreBlocksThanFitIsADeadlock) {
  const Report report = run_with_out(grid_barrier(300, 1024), 2);
  ASSERT_EQ(error_kinds(report), "deadlock");
  EXPECT_THAT(report.findings[0].message, HasSubstr("264 blocks fill the GPU"));
  EXPECT_EQ(report.findings[0].sites[0].line, 5);
}

TEST(Schedule, AWholeBlockThatPollsAroundABarrierLetsOthersRun) {
  const Words out = out_of({.body = R"(mov.u32 %r1, %ctaid.x;
                                       setp.eq.u32 %p0, %r1, 1;
                                       @%p0 st.relaxed.gpu.global.u32 [%out], 5;
                                       spin: ld.relaxed.gpu.global.u32 %r0, [%out];
                                       setp.eq.u32 %p1, %r0, 0;
                                       bar.red.or.pred %p2, 0, %p1;
                                       @%p2 bra spin;
                                       red.global.add.u32 [%out+4], %r0;)",
                            .grid = {2},
                            .block = {64}},
                           2);
  EXPECT_THAT(out, ElementsAre(5, 5 * 128));
}

TEST(Schedule, APollThatWandersOverManyFlagsLetsOthersRun) {
  const Words out = out_of({.body = R"(mov.u32 %r1, %ctaid.x;
                                       mad.wide.u32 %rd0, %r1, 4, %out;
                                       st.volatile.global.u32 [%rd0], 1;
                                       again: mov.u32 %r2, 0; mov.u32 %r3, 0;
                                       next: mad.wide.u32 %rd0, %r2, 4, %out;
                                       ld.volatile.global.u32 %r0, [%rd0];
                                       add.u32 %r3, %r3, %r0; add.u32 %r2, %r2, 1;
                                       setp.lt.u32 %p0, %r2, 4; @%p0 bra next;
                                       setp.lt.u32 %p0, %r3, 4; @%p0 bra again;)",
                            .grid = {4},
                            .block = {1}},
                           4);
  EXPECT_THAT(out, Each(1));
}

TEST(Schedule, TheFirstBlockThatFaultsIsReportedAtAnyThreadCount) {
  const Snippet snippet{.body = "mov.u32 %r1, %ctaid.x; setp.ge.u32 %p0, %r1, 41; @%p0 trap;",
                        .grid = {500}};
  const std::string serial = to_json(run_with_out(snippet));
  EXPECT_EQ(run_with_out(snippet).findings.at(0).sites.at(0).block.x, 41);
  for (int attempt = 0; attempt < 5; ++attempt) {
    EXPECT_EQ(to_json(run_with_out(snippet, 32, with(4, 0))), serial);
  }
}

TEST(Schedule, AWaitOnTheClockEnds) {
  EXPECT_THAT(r0_of(R"(mov.u64 %rd0, %globaltimer;
                       wait: nanosleep.u32 1000;
                       mov.u64 %rd1, %globaltimer;
                       sub.u64 %rd1, %rd1, %rd0;
                       setp.lt.u64 %p0, %rd1, 1000000;
                       @%p0 bra wait;
                       mov.u32 %r0, 1;)"),
              Each(1));
}

TEST(Schedule, AGridHasTheWorkspaceThatCooperativeGroupsCountIn) {
  EXPECT_THAT(out_of({.body = R"(mov.u32 %r1, %envreg1; mov.u32 %r2, %envreg2;
                                 mov.b64 %rd0, {%r2, %r1};
                                 red.release.gpu.add.u32 [%rd0+4], 1;
                                 spin: ld.acquire.gpu.u32 %r0, [%rd0+4];
                                 setp.lt.u32 %p0, %r0, 3;
                                 @%p0 bra spin;
                                 red.global.add.u32 [%out], %r0;)",
                      .grid = {3},
                      .block = {1}},
                     1),
              Each(9));
}

// Three threads keep taking the lock at %rd0 to look at a flag, which the last one needs the lock
// to set. `setup` numbers them in %r1, where 3 is the last.
Snippet flag_under_lock(const std::string& setup, const std::string& load, Dim3 grid, Dim3 block) {
  return {.body = setup + R"(setp.eq.u32 %p0, %r1, 3; mov.u32 %r2, 0;
                            @%p0 bra delay;
                            look: atom.acquire.gpu.cas.b32 %r0, [%rd0], 0, 1;
                            setp.ne.u32 %p1, %r0, 0; @%p1 bra look;)" +
                  load + R"(.u32 %r3, [%rd0+4];
                            st.release.gpu.u32 [%rd0], 0;
                            setp.eq.u32 %p1, %r3, 0; @%p1 bra look;
                            red.global.add.u32 [%out], %r3;
                            exit;
                            delay: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3000; @%p1 bra delay;
                            set: atom.acquire.gpu.cas.b32 %r0, [%rd0], 0, 1;
                            setp.ne.u32 %p1, %r0, 0; @%p1 bra set;
                            st.u32 [%rd0+4], 5;
                            atom.release.gpu.exch.b32 %r0, [%rd0], 0;)",
          .grid = grid,
          .block = block};
}

TEST(Schedule, ALoopThatKeepsRetakingALockStarvesNoLaneWarpOrBlock) {
  const std::string shared =
      ".shared .b64 s; st.shared.b64 [s], 0; bar.sync 0; cvta.shared.u64 %rd0, s;";
  const std::string lanes = shared + "mov.u32 %r1, %thread;";
  const std::string warps = shared + "elect.sync _|%p0, -1; @!%p0 exit; shr.u32 %r1, %thread, 5;";
  const std::string blocks = "add.u64 %rd0, %out, 8; mov.u32 %r1, %ctaid.x;";
  for (const std::string load : {"ld", "ld.volatile"}) {
    for (const Snippet& snippet :
         {flag_under_lock(lanes, load, {1}, {4}), flag_under_lock(warps, load, {1}, {128}),
          flag_under_lock(blocks, load, {4}, {1})}) {
      for (const std::uint64_t seed : {0, 1, 2}) {
        EXPECT_EQ(out_of(snippet, 4, with(2, seed))[0], 15) << snippet.body;
      }
    }
  }
}

TEST(Schedule, BlocksThatOnlySeemToWaitDoNotPileUp) {
  // Each constant takes a register, which makes a block about a megabyte.
  std::string ballast;
  for (int i = 0; i < 250; ++i) ballast += "add.u32 %r2, %r2, " + std::to_string(i) + ";";
  // Word 1 counts the blocks that are under way, and word 2 keeps the most that there were.
  const Words out = out_of({.body = "setp.ne.u32 %p0, %thread, 0; @%p0 exit;" + ballast +
                                    R"(atom.global.add.u32 %r0, [%out+4], 1;
                                       red.global.max.u32 [%out+8], %r0;
                                       mov.u32 %r1, 0;
                                       again: atom.global.max.u32 %r0, [%out], 0;
                                       add.u32 %r1, %r1, 1;
                                       setp.lt.u32 %p0, %r1, 500;
                                       @%p0 bra again;
                                       red.global.add.u32 [%out+4], -1;)",
                            .grid = {100},
                            .block = {1024}},
                           3);
  EXPECT_LT(out[2], 40);
}

}  // namespace
}  // namespace gpusim::test
