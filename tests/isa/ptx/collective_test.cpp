#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::Each;

constexpr const char* kHalves =
    "setp.lt.u32 %p0, %thread, 16; selp.b32 %r1, 0xFFFF, 0xFFFF0000, %p0; add.u32 %r2, %thread, "
    "100;";

// The values of the first four tests are an H200's.
TEST(Collective, AShuffleReadsAnAbsentLaneAsZero) {
  EXPECT_EQ(
      r0_of(std::string(kHalves) + "mov.u32 %r0, 1; @%p0 shfl.sync.down.b32 %r0, %r2, 8, 31, %r1;"),
      tabulate(32, [](unsigned lane) { return lane < 8    ? 108 + lane
                                              : lane < 16 ? 0
                                                          : 1; }));
}

TEST(Collective, AShuffleReadsLanesOfAnotherMaskThatExecuteWithIt) {
  EXPECT_EQ(r0_of(std::string(kHalves) + "shfl.sync.down.b32 %r0, %r2, 8, 31, %r1;"),
            tabulate(32, [](unsigned lane) { return lane < 24 ? 108 + lane : 100 + lane; }));
}

TEST(Collective, EachMemberMaskVotesForItself) {
  EXPECT_EQ(r0_of(std::string(kHalves) + "vote.sync.ballot.b32 %r0, 1, %r1;"),
            tabulate(32, [](unsigned lane) { return lane < 16 ? 0xFFFF : 0xFFFF0000; }));
}

TEST(Collective, TheLowestLaneIsElected) {
  EXPECT_THAT(
      r0_of("mov.u32 %r0, 5; setp.gt.u32 %p0, %thread, 4; @%p0 elect.sync %r0|%p1, 0xFFFFFFE0;"),
      Each(5));
}

TEST(Collective, AShuffleStaysWithinItsSegment) {
  EXPECT_EQ(r0_of("shfl.sync.up.b32 %r0|%p0, %thread, 3, 0x1800, -1; @!%p0 add.u32 %r0, %r0, 100;"),
            tabulate(32, [](unsigned lane) { return lane % 8 < 3 ? 100 + lane : lane - 3; }));
}

TEST(Collective, MatchComparesBothWords) {
  EXPECT_EQ(
      r0_of("and.b32 %r1, %thread, 1; mov.b64 %rd0, {7, %r1}; match.any.sync.b64 %r0, %rd0, -1;"),
      tabulate(32, [](unsigned lane) { return 0x55555555U << lane % 2; }));
}

TEST(Collective, ReduxKnowsTheSign) {
  EXPECT_THAT(r0_of("sub.u32 %r1, %thread, 3; redux.sync.min.s32 %r0, %r1, -1;"), Each(0xFFFFFFFD));
  EXPECT_THAT(r0_of("sub.u32 %r1, %thread, 3; redux.sync.min.u32 %r0, %r1, -1;"), Each(0));
}

TEST(Collective, LanesMeetOnlyThoseWithTheSameMask) {
  // Lane 0 is still waiting for lane 2 when lane 1 comes for it.
  EXPECT_THAT(r0_of(R"(add.u32 %r1, %thread, 10;
                       setp.eq.u32 %p0, %thread, 0; setp.eq.u32 %p1, %thread, 1;
                       @%p0 redux.sync.add.u32 %r1, %r1, 5;
                       @%p1 redux.sync.add.u32 %r0, %r1, 3;
                       @%p0 redux.sync.add.u32 %r0, %r1, 3;
                       setp.eq.u32 %p2, %thread, 2;
                       @%p2 redux.sync.add.u32 %r0, %r1, 5;)",
                    3),
              testing::ElementsAre(33, 33, 22));
}

}  // namespace
}  // namespace gpusim::test
