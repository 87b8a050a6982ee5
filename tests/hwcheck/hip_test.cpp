// The HIP back end from the command line to a stand-in runtime, and the probes of AMD's open rules.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "gpusim/layout/banks.h"
#include "hwcheck/check.h"
#include "hwcheck/isolation/isolated_gpu.h"
#include "hwcheck/recording/recording.h"
#include "hwcheck/recording/replay.h"
#include "hwcheck/survey/lane_groups.h"
#include "hwcheck/survey/open_rules.h"
#include "hwcheck/survey/survey.h"
#include "sim/formats/snippet/expand.h"
#include "sim/isa/amd/llvm_tools.h"
#include "tests/helpers/process.h"
#include "tests/helpers/scratch.h"
#include "tests/helpers/simulated_gpu.h"

namespace gpusim::hwcheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string kAmdTraces = GPUSIM_SOURCE_DIR "/traces/amd/";

bool has_llvm() {
  return !amd::find_llvm_tool("ld.lld", amd::kGfx1250).empty() &&
         !amd::find_llvm_tool("llvm-objdump", amd::kGfx1250).empty();
}

class Hip : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_llvm()) GTEST_SKIP() << "there is no LLVM that knows gfx1250";
  }

  /// `program` in the scratch folder, where it finds no GPU but the stand-in.
  std::vector<std::string> command(const std::string& program) const {
    const std::filesystem::path linker = amd::find_llvm_tool("ld.lld", amd::kGfx1250);
    std::vector<std::string> words{"/usr/bin/env",
                                   "--chdir=" + scratch.path(""),
                                   "CUDA_VISIBLE_DEVICES=",
                                   "ROCM_PATH=" + test::built_program("stand_in/rocm7"),
                                   "STAND_IN_TARGET=" + target,
                                   "STAND_IN_FAULT=" + fault};
    // The stand-in's ROCM_PATH would hide the LLVM of a real ROCm.
    if (linker.filename() == "ld.lld")
      words.push_back("GPUSIM_LLVM=" + linker.parent_path().string());
    if (!setting.empty()) words.push_back(setting);
    words.push_back(test::built_program(program));
    return words;
  }

  ProcessResult hwcheck(const std::vector<std::string>& arguments) const {
    std::vector<std::string> words = command("gpusim-hwcheck");
    words.insert(words.end(), arguments.begin(), arguments.end());
    return run_process(words);
  }

  /// Two blocks double a word for each lane.
  std::string doubling() const {
    return scratch.write("doubling.toml", R"(version = 1
      arch = "gfx942"
      buffers.data = { dtype = "u32", shape = [4], init = [1, 2, 3, 4] }
      [[launch]]
      grid = [2]
      block = [2]
      code = """
      global_load_dword v0, $(8 * block + 4 * lane), data
      s_waitcnt vmcnt(0)
      v_add_u32 v0, v0, v0
      global_store_dword $(8 * block + 4 * lane), v0, data
      """
      )");
  }

  const test::Scratch scratch;
  std::string target = "gfx942";
  std::string fault;
  std::string setting;
};

TEST_F(Hip, RunsCompiledAndHandWrittenTracesAndRefusesOtherTargets) {
  const ProcessResult result = hwcheck(
      {"run", kAmdTraces + "reverse_gfx942.toml", doubling(), kAmdTraces + "reverse_gfx1250.toml",
       kAmdTraces + "unwaited_load_gfx942.toml", kAmdTraces + "../examples/ldmatrix.toml"});
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out,
              AllOf(StartsWith("Stand-in gfx942, driver HIP 7.1.0\n"),
                    HasSubstr("the trace is for gfx1250 and the GPU is a gfx942"),
                    HasSubstr("the trace expects an error"), HasSubstr("the trace is for sm_"),
                    HasSubstr("2 passed, 3 failed")));
}

TEST_F(Hip, LaunchesAClusterWithValuesAmongItsArguments) {
  target = "gfx1250";
  const ProcessResult result = hwcheck({"run", kAmdTraces + "tensor_barrier/multicast.toml"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Hip, TheCodeObjectKeepsWhatItsListingLoses) {
  const ProcessResult result = hwcheck({"run", scratch.write("t.toml", R"(version = 1
      arch = "gfx942"
      [[launch]]
      block = [64]
      code = """
      ds_swizzle_b32 v0, $(lane) offset:0xC134
      s_branch named
      v_mov_b32 v0, 0
      named:
      """
      show = ["v0"]
      )")});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Hip, ShowsAndRecordsAWrongByte) {
  fault = "byte";
  const std::string trace = doubling();
  const ProcessResult result = hwcheck({"run", "--record", trace});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("1 of 4"));
  EXPECT_THAT(read_file(trace), HasSubstr("[66, 4, 6, 8]"));
}

TEST_F(Hip, FuzzesATrace) {
  EXPECT_THAT(hwcheck({"fuzz", doubling(), "--rounds", "2"}).out,
              HasSubstr("2 inputs compared, 0 refused by the simulator, 0 mismatches"));
}

TEST_F(Hip, AFaultOrAHangCostsOneLaunch) {
  for (const auto& [planted, message] : {std::pair{"fault", "failed with hipErrorIllegalAddress"},
                                         {"abort", "has died"},
                                         {"hang", "still ran on the GPU after 0.1 s"}}) {
    fault = planted;
    std::vector<std::string> server = command("stand_in_server");
    server.emplace_back("hip");
    const std::unique_ptr<Gpu> gpu = open_isolated_gpu(server, std::chrono::minutes(1));
    EXPECT_THAT(check_trace(doubling(), *gpu, Expectations::kKeep).explanation, HasSubstr(message));
  }
}

TEST_F(Hip, SaysWhatIsMissing) {
  for (const auto& [change, message] :
       {std::pair<std::string, std::string>{"STAND_IN_TARGET=", "no AMD GPU (hipErrorNoDevice)"},
        {"STAND_IN_TARGET=gfx1100", "gfx1100, driver HIP 7.1.0, but of AMD's targets"},
        {"ROCM_PATH=" + test::built_program("stand_in/rocm5"), "gfx90a, driver HIP 5.2.21153, but"},
        {"GPUSIM_LLVM=" + scratch.path("nothing"), "needs llvm-mc"}}) {
    setting = change;
    for (const ProcessResult& result : {hwcheck({"survey"}), hwcheck({"run", doubling()})}) {
      EXPECT_EQ(result.status, 2) << change;
      EXPECT_THAT(result.err, HasSubstr(message));
    }
  }
  EXPECT_FALSE(std::filesystem::exists(scratch.path("survey-gfx942")));
}

TEST_F(Hip, ASurveyKeepsTheAnswersThatDiffer) {
  fault = "byte";
  const ProcessResult result = hwcheck({"survey", "--seconds", "0"});
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("DIFFERS  buffer_soffset: Does a raw buffer's"),
                                HasSubstr("so they get 3, 4, 5, 6"), Not(HasSubstr("agrees ")),
                                HasSubstr("Verdict: no agreement")));
  EXPECT_EQ(read_file(scratch.path("survey-gfx942/verdict.txt")), result.out);
  const ProcessResult replayed = hwcheck({"replay", "survey-gfx942"});
  EXPECT_EQ(replayed.status, 1);
  EXPECT_THAT(replayed.out, AllOf(HasSubstr("probes buffer_soffset"), HasSubstr(" 67"),
                                  HasSubstr("Stand-in gfx942"), HasSubstr("0 passed")));
}

TEST_F(Hip, FuzzesTheFamiliesOfItsTargetAndReplaysThem) {
  target = "gfx950";
  const ProcessResult result =
      hwcheck({"fuzz", "--family", "transpose", "--rounds", "1", "--shard", "0/16", "--batch", "2",
               "--record", "kept", "--threads", "1"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  const ProcessResult replayed = hwcheck({"replay", "kept"});
  EXPECT_EQ(replayed.status, 0) << replayed.out;
  EXPECT_THAT(replayed.out, AllOf(StartsWith("Stand-in gfx950"), HasSubstr("transpose")));
}

TEST_F(Hip, FuzzNeedsNoGpuForTheModel) {
  target = "";
  const ProcessResult result = hwcheck(
      {"fuzz", "--no-gpu", "gfx950", "--family", "transpose", "--rounds", "1", "--batch", "1"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, StartsWith("No GPU"));
  EXPECT_EQ(hwcheck({"fuzz", "--no-gpu", "gfx90a"}).status, 2);
}

class Survey : public testing::Test {
 protected:
  bool survey_with(const test::SimulatedGpu::Fault& fault) {
    const auto open = [&] {
      auto gpu = std::make_unique<test::SimulatedGpu>(fault);
      gpu->target = "gfx1250";
      return gpu;
    };
    return survey(scratch.path(""), {.families = {"permute"}, .rounds = 1, .most_cases = 1}, open,
                  out);
  }

  const test::Scratch scratch;
  std::ostringstream out;
};

TEST_F(Survey, OfAGpuThatAgreesReplaysAndReplacesNoEarlierOne) {
  make_folder(scratch.path("survey-gfx1250"));
  EXPECT_TRUE(survey_with(nullptr)) << out.str();
  EXPECT_THAT(out.str(), HasSubstr("ds_load_tr8_b64     the times show no groups"));
  EXPECT_THAT(read_file(scratch.path("survey-gfx1250-2/lds-cycles.txt")),
              HasSubstr("ds_store_b96"));
  std::ostringstream replayed;
  EXPECT_TRUE(replay({scratch.path("survey-gfx1250-2")}, 1, replayed));
  EXPECT_THAT(replayed.str(), AllOf(HasSubstr("probes"), HasSubstr("permute")));
}

TEST_F(Survey, StopsProbingAGpuThatFails) {
  int launches = 0;
  EXPECT_FALSE(survey_with([&](const Trace& trace, Outcome&) {
    launches += trace.about.ends_with('?') ? 1 : 0;
    throw GpuError("a planted fault");
  }));
  EXPECT_EQ(launches, 2);
  EXPECT_THAT(out.str(), HasSubstr("skipped  tensor_gather_bits"));
}

class RuleProbes : public testing::TestWithParam<amd::Target> {};

TEST_P(RuleProbes, GiveTheAnswerThatTheyStateAndWarn) {
  // Nearly all that LLVM or Triton writes depends on these, so a warning would say nothing.
  const std::set<std::string> silent{"lds_m0_bound", "counter_overflow", "barrier_count_width"};
  for (const RuleProbe& probe : probes_for(to_string(GetParam()))) {
    if (probe.name == kTimingProbe) continue;
    const Report report = run(probe.trace);
    EXPECT_TRUE(report.clean()) << probe.name << '\n' << to_text(report);
    EXPECT_EQ(report.findings.empty(), silent.contains(probe.name)) << probe.name;
    for (const Finding& finding : report.findings) EXPECT_EQ(finding.code, "unverified-rule");
    EXPECT_THAT(probe.answers, HasSubstr("#   gpusim")) << probe.name;
  }
}

TEST_P(RuleProbes, Assemble) {
  if (!has_llvm()) GTEST_SKIP() << "there is no LLVM that knows gfx1250";
  for (const RuleProbe& probe : probes_for(to_string(GetParam()))) {
    Trace trace = probe.trace;
    if (probe.name == kTimingProbe) {
      for (const TimedAccess& access : timed_accesses(probe.trace)) {
        const std::string code = access.trace.launches[0].code.value_or("");
        const std::size_t line = code.find(access.mnemonic + ' ');
        trace.launches[0].code = trace.launches[0].code.value_or("") +
                                 code.substr(line, code.find('\n', line) + 1 - line);
      }
    }
    const std::string module = expand_code(trace).launches[0].module_text.value_or("");
    const std::string processor = fmt::format("-mcpu={}", to_string(GetParam()));
    EXPECT_NO_THROW(amd::run_llvm_tool(
        "llvm-mc", GetParam(), {"-triple=amdgcn-amd-amdhsa", processor, "-filetype=obj"}, module))
        << probe.name;
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, RuleProbes,
                         testing::Values(amd::kGfx942, amd::kGfx950, amd::kGfx1250));

TEST(LaneGroups, ComeFromTheTimesOfPairsUnlessThoseContradictEachOther) {
  const BankRule rule = lds_bank_rule(LdsTarget::kGfx950, LdsOp::kRead, 16).value_or(BankRule{});
  PairCycles cycles(16, std::vector<std::uint32_t>(16));
  for (unsigned pair = 0; pair < 256; ++pair) {
    const std::uint64_t lanes = 1ULL << pair / 16 * 4 | 2ULL << pair % 16 * 4;
    const bool meet = std::any_of(rule.groups.begin(), rule.groups.end(),
                                  [&](std::uint64_t group) { return (group & lanes) == lanes; });
    cycles[pair / 16][pair % 16] = (meet ? 700 : 570) + pair % 11;
  }
  EXPECT_EQ(describe_lane_groups(cycles),
            "{0-3, 12-15, 20-27} {4-11, 16-19, 28-31} {32-35, 44-47, 52-59} {36-43, 48-51, 60-63}");
  cycles[0][1] = 900;
  EXPECT_EQ(describe_lane_groups(cycles), "the times show no groups");
}

}  // namespace
}  // namespace gpusim::hwcheck
