// The survey of a Blackwell GPU, with gpusim's own libcuda in its place, and the probes that it
// asks.
#include <gmock/gmock.h>

#include "gpusim/run.h"
#include "hwcheck/survey/open_rules.h"
#include "sim/core/base/files.h"
#include "sim/formats/snippet/expand.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"

namespace gpusim::hwcheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Blackwell : public testing::TestWithParam<const char*> {
 protected:
  ProcessResult hwcheck(const std::vector<std::string>& arguments) const {
    std::vector<std::string> words{"/usr/bin/env",
                                   "--chdir=" + scratch.path(""),
                                   "HIP_VISIBLE_DEVICES=-1",
                                   test::built_program("gpusim"),
                                   "exec",
                                   "--no-check",
                                   "--arch",
                                   GetParam(),
                                   "--",
                                   test::built_program("gpusim-hwcheck")};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return run_process(words);
  }

  const test::Scratch scratch;
};

TEST_P(Blackwell, ProbesGiveTheAnswerThatTheyStateAndAreInTheManual) {
  const std::string page = read_file(GPUSIM_SOURCE_DIR "/docs/blackwell-hwcheck.md");
  ASSERT_FALSE(probes_for(GetParam()).empty());
  for (const RuleProbe& probe : probes_for(GetParam())) {
    const Report report = run(probe.trace);
    EXPECT_TRUE(report.clean()) << probe.name << '\n' << to_text(report);
    EXPECT_THAT(probe.answers, HasSubstr("#   gpusim")) << probe.name;
    EXPECT_THAT(page, HasSubstr('`' + probe.name + '`'));
  }
}

TEST_P(Blackwell, ProbesAssemble) {
  const std::string ptxas = test::find_program("ptxas");
  if (ptxas.empty()) GTEST_SKIP() << "ptxas is not installed";
  for (const RuleProbe& probe : probes_for(GetParam())) {
    const std::string module = expand_code(probe.trace).launches[0].module_text.value_or("");
    const ProcessResult result =
        run_process({ptxas, "-arch=" + probe.trace.arch, "-O0", "-o", scratch.path("cubin"),
                     scratch.write("probe.ptx", module)});
    EXPECT_EQ(result.status, 0) << probe.name << '\n' << result.err;
  }
}

TEST_P(Blackwell, ASurveyFindsTheTargetAsksEveryProbeAndReplays) {
  const std::string folder = std::string("survey-") + GetParam();
  const ProcessResult result = hwcheck({"survey", "--seconds", "0"});
  for (const RuleProbe& probe : probes_for(GetParam()))
    EXPECT_THAT(result.out, HasSubstr("agrees   " + probe.name + ':')) << result.err;
  // The fuzzer had no time, and a verdict needs both.
  EXPECT_THAT(read_file(scratch.path(folder + "/verdict.txt")),
              HasSubstr("Probes that differed or failed: 0. The fuzzer did not pass."));
  const ProcessResult fuzzed = hwcheck({"fuzz", "--rounds", "1", "--shard", "7/199", "--batch", "1",
                                        "--threads", "1", "--record", folder});
  EXPECT_EQ(fuzzed.status, 0) << fuzzed.out << fuzzed.err;
  EXPECT_THAT(fuzzed.out, Not(HasSubstr("  wgmma.fence")));
  const ProcessResult replayed = hwcheck({"replay", folder});
  EXPECT_EQ(replayed.status, 0) << replayed.out;
  EXPECT_THAT(replayed.out, AllOf(HasSubstr("probes"), HasSubstr("arithmetic")));
}

INSTANTIATE_TEST_SUITE_P(Targets, Blackwell, testing::Values("sm_100a", "sm_103a", "sm_120a"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace gpusim::hwcheck
