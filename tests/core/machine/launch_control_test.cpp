// Cluster launch control: who cancels whom, and the mistakes around an answer.
#include "sim/core/machine/launch_control.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "tests/helpers/passes.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Lots, HoldEveryClusterOnce) {
  for (std::uint64_t clusters = 1; clusters < 40; ++clusters) {
    for (const std::uint64_t uncancellable : {0, 1, 7, 50}) {
      const Lots lots(clusters, uncancellable);
      ASSERT_EQ(lots.start(0), 0);
      ASSERT_EQ(lots.start(lots.size()), clusters);
      ASSERT_GE(lots.size(), clusters > 2 ? 2 : 1);
      for (std::uint64_t lot = 0; lot < lots.size(); ++lot) {
        const std::uint64_t size = lots.start(lot + 1) - lots.start(lot);
        ASSERT_TRUE(size >= 1 && size <= (lot < uncancellable ? 1 : kLongestLot));
      }
    }
  }
}

/// Each block of 64 threads adds 1 to `visits` for each tile that it does, and notes in `doer`
/// the x of its own position.
struct Stealer {
  Dim3 grid{16};
  unsigned cluster = 1;
  unsigned most_requests = 99;
  std::string wait =
      "wait: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p2, [answered], %r4; @!%p2 bra "
      "wait;";
  std::string hand_back = "fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;";
  std::string prologue = {};

  Snippet snippet() const {
    const std::string body = fmt::format(
        R"(.reg .b128 %answer; {prologue}
      mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ctaid.z; mov.u32 %r9, %r0;
      mov.u32 %r3, 0; mov.u32 %r8, %cluster_ctarank; setp.eq.u32 %p0, %thread, 0;
      setp.eq.and.u32 %p1, %r8, 0, %p0; @%p0 mbarrier.init.shared.b64 [answered], 1;
      fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;
      tile: mad.lo.u32 %r5, %r2, {y}, %r1; mad.lo.u32 %r5, %r5, {x}, %r0;
      mad.wide.u32 %rd0, %r5, 4, %visits; mad.wide.u32 %rd1, %r5, 4, %doer;
      @%p0 ld.global.u32 %r6, [%rd0]; @%p0 add.u32 %r6, %r6, 1; @%p0 st.global.u32 [%rd0], %r6;
      @%p0 st.global.u32 [%rd1], %r9; setp.eq.u32 %p3, %r3, {most}; @%p3 bra end;
      @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [answered], 16;
      @%p1 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [answer], [answered];
      and.b32 %r4, %r3, 1; add.u32 %r3, %r3, 1; {wait}
      ld.shared.b128 %answer, [answer];
      clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {{%r0, %r1, %r2, _}}, %answer;
      clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p4, %answer; add.u32 %r0, %r0, %r8;
      {hand_back}
      @%p4 bra tile;
      end: ret;)",
        fmt::arg("x", grid.x), fmt::arg("y", grid.y), fmt::arg("most", most_requests),
        fmt::arg("wait", wait), fmt::arg("hand_back", hand_back), fmt::arg("prologue", prologue));
    const std::uint64_t blocks = std::uint64_t{grid.x} * grid.y * grid.z;
    return {
        .body = body,
        .buffers = {zeros<std::uint32_t>("visits", blocks), zeros<std::uint32_t>("doer", blocks)},
        .declarations = ".shared .align 16 .b8 answer[16]; .shared .b64 answered;",
        .arch = "sm_100a",
        .grid = grid,
        .block = {64},
        .cluster = Dim3{cluster},
        .hand_written = false};
  }
};

constexpr int kRequestLine = 11;
constexpr int kAnswerReadLine = 13;

std::vector<std::uint32_t> doers(const Stealer& stealer, const RunOptions& options = {}) {
  const Report report = options.seed == 0
                            ? report_of_all_passes(to_trace(stealer.snippet()), options)
                            : run(to_trace(stealer.snippet()), options);
  EXPECT_TRUE(report.findings.empty()) << to_text(report);
  EXPECT_THAT(report.buffer("visits").as<std::uint32_t>(), Each(1));
  return report.buffer("doer").as<std::uint32_t>();
}

TEST(LaunchControl, SomeRequestsSucceedEvenInASmallGrid) {
  EXPECT_THAT(doers({.grid = {1}}), ElementsAre(0));
  EXPECT_THAT(doers({.grid = {2}}), ElementsAre(0, 0));
  EXPECT_THAT(doers({.grid = {4}}), ElementsAre(0, 0, 0, 3));
  EXPECT_THAT(doers({.grid = {10}}), ElementsAre(0, 0, 0, 0, 0, 5, 6, 6, 8, 8));
  EXPECT_THAT(doers({.grid = {6}, .cluster = 2}), ElementsAre(0, 1, 0, 1, 4, 5));
}

TEST(LaunchControl, StartsWhatNobodyAsksFor) {
  EXPECT_THAT(doers({.grid = {6}, .most_requests = 1}), ElementsAre(0, 1, 2, 1, 0, 5));
  EXPECT_THAT(doers({.grid = {4}, .most_requests = 0}), ElementsAre(0, 1, 2, 3));
}

TEST(LaunchControl, DoesEachTileOnceUnderAnySeedAndOnAnyThreads) {
  const Stealer stealer{.grid = {24, 5, 3}, .cluster = 2, .most_requests = 3};
  std::set<std::vector<std::uint32_t>> outcomes;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const std::vector<std::uint32_t> alone = doers(stealer, {.threads = 1, .seed = seed});
    EXPECT_EQ(doers(stealer, {.threads = 3, .seed = seed}), alone);
    outcomes.insert(alone);
  }
  EXPECT_EQ(outcomes.size(), 4);
}

TEST(LaunchControl, StaysWithinASample) {
  Snippet snippet = Stealer{.grid = {100}}.snippet();
  snippet.options.sample = 8;
  const Report report = run_snippet(snippet);
  const std::vector<std::uint32_t> visits = report.buffer("visits").as<std::uint32_t>();
  EXPECT_EQ(report.skipped_blocks, 92);
  EXPECT_EQ(std::ranges::count(visits, 1), 8);
  EXPECT_EQ(std::ranges::count(report.buffer("doer").as<std::uint32_t>(), 0), 92 + 5);
}

TEST(LaunchControl, CancelsNoResidentBlockOfAGridThatWaits) {
  Snippet snippet = Stealer{.grid = {4}, .prologue = R"(red.relaxed.gpu.global.add.u32 [%count], 1;
      all: ld.relaxed.gpu.global.u32 %r7, [%count]; setp.lt.u32 %p5, %r7, 256; @%p5 bra all;)"}
                        .snippet();
  snippet.buffers.push_back(zeros<std::uint32_t>("count", 1));
  const Report report = run_snippet(snippet);
  EXPECT_EQ(error_kinds(report), "") << to_text(report);
  EXPECT_THAT(report.buffer("doer").as<std::uint32_t>(), ElementsAre(0, 1, 2, 3));
}

Finding finding_with_code(const Snippet& snippet, std::string_view code) {
  const Report report = run_snippet(snippet);
  const auto found = std::ranges::find(report.findings, code, &Finding::code);
  EXPECT_NE(found, report.findings.end()) << to_text(report);
  return found != report.findings.end() ? *found : Finding{.sites = {{}, {}}};
}

TEST(LaunchControl, ReportsAnAnswerThatIsReadBeforeItsPhase) {
  const Finding finding = finding_with_code(Stealer{.wait = ""}.snippet(), "unwaited-copy");
  EXPECT_EQ(finding.sites[0].line, kAnswerReadLine);
  EXPECT_EQ(finding.sites[1].line, kRequestLine);
  EXPECT_THAT(finding.help, HasSubstr("read an answer only after the phase"));
}

TEST(LaunchControl, ReportsAnAnswerThatIsOverwrittenWhileAPeerMayReadIt) {
  const Stealer stealer{.grid = {4}, .cluster = 2, .hand_back = "fence.proxy.async; bar.sync 0;"};
  const Report report = run_snippet(stealer.snippet());
  const auto is_reuse = [](const Finding& finding) {
    return finding.severity == Severity::kError && finding.sites.size() >= 2 &&
           std::set{finding.sites[0].line, finding.sites[1].line} ==
               std::set{kRequestLine, kAnswerReadLine} &&
           finding.help.find("try_cancel") != std::string::npos;
  };
  EXPECT_TRUE(std::ranges::any_of(report.findings, is_reuse)) << to_text(report);
}

TEST(LaunchControl, ReportsAMulticastToABlockThatHasLeft) {
  Stealer stealer{.grid = {2}, .cluster = 2, .hand_back = ""};
  stealer.wait = "setp.eq.u32 %p6, %r8, 1; @%p6 bra end;" + stealer.wait;
  const Finding finding = finding_with_code(stealer.snippet(), "exit-during-copy");
  EXPECT_THAT(finding.message,
              HasSubstr("block (1, 0, 0) may exit while a launch control request"));
  EXPECT_EQ(finding.sites[0].line, kRequestLine);
}

}  // namespace
}  // namespace gpusim::test
