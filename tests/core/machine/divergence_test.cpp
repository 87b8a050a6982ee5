#include "sim/core/machine/path_order.h"
#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(PathOrder, PutsALoopBeforeItsExitAndABranchBeforeItsJoin) {
  // 0 -> 1 (loop head) -> 2 (exit) or 3 (body) -> 1
  EXPECT_THAT(order_blocks({{1}, {2, 3}, {}, {1}}), ElementsAre(0, 1, 3, 2));
  // The rare block 2 stands after the join 1. Block 3 is unreachable.
  EXPECT_THAT(order_blocks({{2, 1}, {}, {1}, {1}}), ElementsAre(0, 2, 1));
}

TEST(Divergence, LanesMeetAgainAfterABranchThatWasMovedBehindItsJoin) {
  EXPECT_THAT(r0_of(R"(setp.lt.u32 %p0, %thread, 5;
                       @%p0 bra rare;
                       join: activemask.b32 %r0;
                       bra done;
                       rare: add.u32 %r1, %thread, 1;
                       bra join;
                       done:)"),
              Each(0xFFFFFFFF));
}

TEST(Divergence, LanesMeetAgainAfterLoopsOfDifferentLengths) {
  EXPECT_EQ(r0_of(R"(mov.u32 %r1, 0;
                     loop: add.u32 %r1, %r1, 1;
                     setp.le.u32 %p0, %r1, %thread;
                     @%p0 bra loop;
                     activemask.b32 %r2;
                     popc.b32 %r2, %r2;
                     mad.lo.u32 %r0, %r2, 100, %r1;)"),
            tabulate(32, [](unsigned lane) { return 3200 + lane + 1; }));
}

TEST(Divergence, ALaneThatSpinsOnALockDoesNotStarveItsHolder) {
  const Words out = out_of({.body = R"(retry: atom.global.cas.b32 %r0, [%out], 0, 1;
                                       setp.ne.u32 %p0, %r0, 0;
                                       @%p0 bra retry;
                                       ld.global.u32 %r1, [%out+4];
                                       add.u32 %r1, %r1, 1;
                                       st.global.u32 [%out+4], %r1;
                                       atom.global.exch.b32 %r0, [%out], 0;)",
                            .grid = {3},
                            .block = {64}},
                           2);
  EXPECT_THAT(out, ElementsAre(0, 192));
}

TEST(Divergence, ALaneThatSpinsOnPlainLoadsDoesNotStarveTheWriter) {
  EXPECT_THAT(out_of({.body = R"(setp.eq.u32 %p0, %thread, 31;
                                 @%p0 bra write;
                                 spin: ld.global.u32 %r0, [%out];
                                 setp.eq.u32 %p1, %r0, 0;
                                 @%p1 bra spin;
                                 write: st.global.u32 [%out], 7;)"},
                     1),
              ElementsAre(7));
}

TEST(Divergence, ShufflesAtDifferentPlacesExchangeTheirOwnOperands) {
  EXPECT_EQ(r0_of(R"(add.u32 %r1, %thread, 100;
                     add.u32 %r2, %thread, 200;
                     setp.lt.u32 %p0, %thread, 16;
                     @%p0 bra low;
                     shfl.sync.bfly.b32 %r3, %r2, 16, 31, -1;
                     mov.b32 %r0, %r3;
                     bra done;
                     low: shfl.sync.bfly.b32 %r0, %r1, 16, 31, -1;
                     done:)"),
            tabulate(32, [](unsigned lane) { return lane < 16 ? 216 + lane : 84 + lane; }));
}

TEST(Divergence, ACollectiveDoesNotWaitForLanesThatExit) {
  const Words out = out_of({.body = R"(setp.ge.u32 %p0, %thread, 4;
                                       @%p0 bra leave;
                                       vote.sync.ballot.b32 %r0, !%p0, -1;
                                       st.global.u32 [%out], %r0;
                                       leave: exit;)"},
                           1);
  EXPECT_THAT(out, ElementsAre(0xF));
}

TEST(Divergence, LanesThatWaitAtDifferentCollectivesAreReported) {
  const Report report = run_with_out({.body = R"(setp.lt.u32 %p0, %thread, 16;
                                                 @%p0 vote.sync.any.pred %p1, %p0, -1;
                                                 @!%p0 bar.warp.sync -1;)"});
  ASSERT_EQ(error_kinds(report), "divergence");
  ASSERT_EQ(report.findings[0].sites.size(), 2);
  EXPECT_EQ(report.findings[0].sites[0].line, 2);
  EXPECT_EQ(report.findings[0].sites[1].lanes, 0xFFFF0000);
}

TEST(Divergence, ALaneOutsideItsOwnMemberMaskIsReported) {
  EXPECT_EQ(error_kinds(run_with_out({.body = "shfl.sync.idx.b32 %r0, %r1, 0, 31, 0xFFFF;"})),
            "divergence");
}

TEST(Divergence, AWarpWideInstructionNeedsAFullWarp) {
  const Report report =
      run_with_out({.body = "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %thread;", .block = {24}});
  ASSERT_EQ(error_kinds(report), "divergence");
  EXPECT_THAT(report.findings[0].message, testing::HasSubstr("lanes 24-31"));
}

}  // namespace
}  // namespace gpusim::test
