// A compiled, warp-specialised product with each of its mistakes, and the lines that are blamed.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "gpusim/run.h"
#include "sim/core/numeric/half.h"

namespace gpusim {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const std::filesystem::path kProduct = GPUSIM_SOURCE_DIR "/traces/blackwell/product";

// As in kernel.cu.
enum Mistake : std::uint8_t {
  kNoMistake,
  kFreesStageByArrival,
  kReadsBeforeCommit,
  kSkipsWaitForLoad,
  kSkipsWaitForStore,
  kCountsLanesByRole,
  kNeverFrees,
  kFreesEarly,
  kAllocatesBeforePeer,
  kFreesWithoutPeer,
  kPeerLeaves,
};

Report run_product(const std::string& name, Mistake mistake, const RunOptions& options = {}) {
  Trace trace = read_trace(kProduct / (name + ".toml"));
  trace.launches[0].args.back() = Number(std::int64_t{mistake});
  return run(trace, options);
}

/// Each error's code, and the comments at the ends of its first two lines.
std::set<std::string> blamed(const Report& report) {
  std::vector<std::string> marks{""};
  std::ifstream source(kProduct / "kernel.cu");
  for (std::string line; std::getline(source, line);)
    marks.push_back(
        line.substr(line.find("// ") == std::string::npos ? line.size() : line.rfind(' ')));
  std::set<std::string> errors;
  for (const Finding& finding : report.findings) {
    std::string text = finding.code;
    for (std::size_t i = 0; i < 2 && i < finding.sites.size(); ++i)
      text += marks.at(finding.sites[i].source_line);
    if (finding.severity == Severity::kError) errors.insert(text);
  }
  return errors;
}

std::string help_of(const Report& report, std::string_view code) {
  const auto found = std::ranges::find(report.findings, code, &Finding::code);
  return found == report.findings.end() ? "" : found->help;
}

class SpecialisedProduct : public testing::TestWithParam<std::string> {};

TEST_P(SpecialisedProduct, IsRightAndSilent) {
  constexpr std::size_t kColumns = 16;
  constexpr std::size_t kDepth = 96;
  const Report report = run_product(GetParam(), kNoMistake, {.seeds = 4});
  EXPECT_THAT(report.findings, testing::IsEmpty()) << to_text(report);
  const auto a = report.buffer("a").as<std::uint16_t>();
  const auto b = report.buffer("b").as<std::uint16_t>();
  const auto c = report.buffer("c").as<float>();
  for (std::size_t i = 0; i < c.size(); ++i) {
    double sum = 1;
    for (std::size_t k = 0; k < kDepth; ++k) {
      sum += numeric::float_from_f16(a[i / kColumns * kDepth + k]) *
             numeric::float_from_f16(b[i % kColumns * kDepth + k]);
    }
    ASSERT_NEAR(c[i], sum, 1e-3) << i;
  }
}

TEST_P(SpecialisedProduct, AResultIsReadBeforeItsCommitIsSeen) {
  const Report report = run_product(GetParam(), kReadsBeforeCommit);
  EXPECT_THAT(blamed(report),
              Contains(testing::AnyOf("unwaited-mma ld mma", "tensor-memory-race mma ld")));
  EXPECT_THAT(to_text(report), HasSubstr("tcgen05.commit"));
}

TEST_P(SpecialisedProduct, TheAccumulatorIsHandedOverInFlight) {
  EXPECT_THAT(blamed(run_product(GetParam(), kSkipsWaitForLoad)),
              ElementsAre("unwaited-tensor-access st ld"));
  const Report report = run_product(GetParam(), kSkipsWaitForStore);
  EXPECT_THAT(blamed(report), ElementsAre("unwaited-tensor-access mma st"));
  EXPECT_THAT(help_of(report, "unwaited-tensor-access"), HasSubstr("tcgen05.wait::st"));
}

TEST_P(SpecialisedProduct, AWarpNamesAnothersLanes) {
  EXPECT_THAT(blamed(run_product(GetParam(), kCountsLanesByRole)),
              ElementsAre("foreign-lanes ld", "foreign-lanes st"));
}

TEST_P(SpecialisedProduct, ColumnsAreNeverFreed) {
  EXPECT_THAT(blamed(run_product(GetParam(), kNeverFrees)), ElementsAre("unfreed-columns alloc"));
}

INSTANTIATE_TEST_SUITE_P(, SpecialisedProduct, testing::Values("single", "pair"),
                         [](const auto& info) { return info.param; });

TEST(SingleProduct, AStageIsFreedByAPlainArrival) {
  const Report report = run_product("single", kFreesStageByArrival);
  EXPECT_THAT(blamed(report), ElementsAre("unwaited-mma refill mma"));
  EXPECT_THAT(help_of(report, "unwaited-mma"), HasSubstr("a plain arrival"));
}

TEST(SingleProduct, ColumnsAreFreedWhileInUse) {
  EXPECT_THAT(blamed(run_product("single", kFreesEarly)), Contains("unwaited-mma dealloc mma"));
}

TEST(PairProduct, ThePeerMayNotHaveStarted) {
  EXPECT_THAT(blamed(run_product("pair", kAllocatesBeforePeer)),
              ElementsAre("unordered-pair alloc"));
}

TEST(PairProduct, ThePeerMayStillBeReading) {
  EXPECT_THAT(blamed(run_product("pair", kFreesWithoutPeer)),
              Contains("tensor-memory-race dealloc ld"));
}

TEST(PairProduct, ThePeerHasLeft) {
  const Report report = run_product("pair", kPeerLeaves);
  EXPECT_THAT(blamed(report), ElementsAre("tensor-memory dealloc", "unfreed-columns alloc"));
  EXPECT_THAT(to_text(report), HasSubstr("block (1, 0, 0) of the pair has exited"));
}

}  // namespace
}  // namespace gpusim
