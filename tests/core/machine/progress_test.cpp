// Kernels that take long and are right, beside their twins that never end.
#include "tests/helpers/words.h"

namespace gpusim::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::Le;

const RunOptions kFewSteps{.check = false, .threads = 1, .max_steps = 200'000};

/// Rounds of work in 8 blocks, with a grid-wide barrier after each. `again` closes the loop.
Snippet persistent_kernel(const std::string& again) {
  return {.body = R"(mov.u32 %r0, 0;
                     round: mov.u32 %r1, 0;
                     work: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 20; @%p0 bra work;
                     add.u32 %r0, %r0, 8;
                     red.release.gpu.global.add.u32 [%out], 1;
                     wait: ld.acquire.gpu.global.u32 %r2, [%out];
                     setp.lt.u32 %p0, %r2, %r0; @%p0 bra wait;)" +
                  again,
          .grid = {8},
          .block = {1}};
}

TEST(Progress, BlocksWhoseBarriersCompleteHaveABudgetEach) {
  const Snippet snippet = persistent_kernel("setp.lt.u32 %p1, %r0, 16000; @%p1 bra round;");
  const Report report = run_with_out(snippet, 1, kFewSteps);
  EXPECT_EQ(error_kinds(report), "");
  EXPECT_GT(report.stats.warp_instructions, 4 * kFewSteps.max_steps);
  EXPECT_THAT(report.buffer("out").as<std::uint32_t>(), Each(16000));
}

TEST(Progress, BlocksThatMeetForEverShareOne) {
  const Report report = run_with_out(persistent_kernel("bra round;"), 1, kFewSteps);
  EXPECT_EQ(error_kinds(report), "step-limit");
  EXPECT_LT(report.stats.warp_instructions, 2 * kFewSteps.max_steps);
}

/// Leaves the loop after `ticks`, which it then has in %rd1, or when `also_until` sets %p1.
std::string wait_for_ticks(const std::string& ticks, const std::string& also_until = "") {
  return "mov.u64 %rd0, %clock64; setp.ne.u32 %p1, 0, 0; tick:" + also_until +
         "@%p1 bra done; mov.u64 %rd1, %clock64; sub.u64 %rd1, %rd1, %rd0;"
         "setp.lt.u64 %p0, %rd1, " +
         ticks + "; @%p0 bra tick; done:";
}

const std::string kUntilFlag = "ld.relaxed.gpu.global.u32 %r1, [%out]; setp.ne.u32 %p1, %r1, 0;";

TEST(Progress, ADelayEndsSoonAndOnTime) {
  const Snippet snippet{.body = wait_for_ticks("3000000000") + "st.global.u32 [%out], %rd1;"};
  EXPECT_THAT(out_of(snippet, 1, kFewSteps), Each(AllOf(Ge(3'000'000'000), Le(3'200'000'000))));
}

TEST(Progress, ATimeOutExpiresIfNothingElseCanHappen) {
  const Snippet snippet{
      .body = wait_for_ticks("100000000000", kUntilFlag) + "red.global.add.u32 [%out+4], 1;",
      .grid = {4},
      .block = {1}};
  EXPECT_EQ(out_of(snippet, 2, kFewSteps), (Words{0, 4}));
}

TEST(Progress, ATimeOutWaitsForThoseWhoWork) {
  const std::string work_then_flag = R"(mov.u32 %r0, 0;
      work: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 1000000; @%p0 bra work;
      st.relaxed.gpu.global.u32 [%out], 1; exit;)";
  const std::string body =
      "mov.u32 %r2, %ctaid.x; add.u32 %r2, %r2, %thread;"
      "setp.eq.u32 %p2, %r2, 0; @%p2 bra watch; setp.ne.u32 %p2, %r2, LAST;"
      "@%p2 exit;" +
      work_then_flag + "watch:" + wait_for_ticks("100000000", kUntilFlag) + "@!%p1 trap;";
  const auto with_worker = [&](const std::string& number) {
    return std::string(body).replace(body.find("LAST"), 4, number);
  };
  EXPECT_THAT(out_of({.body = with_worker("32"), .block = {64}}, 1), Each(1));
  EXPECT_THAT(out_of({.body = with_worker("3"), .grid = {4}, .block = {1}}, 1), Each(1));
}

TEST(Progress, APollThatBacksOffByTheClockIsStillADeadlock) {
  const Snippet snippet{
      .body = "poll:" + wait_for_ticks("1000") + "\n" + kUntilFlag + "@!%p1 bra poll;",
      .grid = {3},
      .block = {1}};
  const Report report = run_with_out(snippet, 1, kFewSteps);
  ASSERT_EQ(error_kinds(report), "deadlock");
  EXPECT_EQ(report.findings[0].sites.at(0).line, 2);
}

}  // namespace
}  // namespace gpusim::test
