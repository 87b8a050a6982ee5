// One trace against a GPU: run, record, fresh inputs, and the child process in between.
#include "hwcheck/check.h"

#include <gmock/gmock.h>

#include <sstream>

#include "hwcheck/fuzz_trace.h"
#include "hwcheck/isolation/isolated_gpu.h"
#include "sim/core/base/files.h"
#include "tests/helpers/process.h"
#include "tests/helpers/simulated_gpu.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::hwcheck {
namespace {

using test::SimulatedGpu;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kDoubling = R"(
[[launch]]
block = [2]
code = """
ld.global.u32 %r0, [a + $(tid * 4)];
add.u32 %r0, %r0, %r0;
st.global.u32 [a + $(tid * 4)], %r0;
"""
)";

class Check : public test::TraceFiles {
 protected:
  /// On the simulator, `a` ends as {0, 2}.
  std::filesystem::path doubling(const std::string& keys, const std::string& launch_keys = "") {
    return write_trace("[buffers.a]\ndtype = 'u32'\nshape = [2]\ninit = 'iota'\n" + keys +
                       kDoubling + launch_keys);
  }
  TestResult check(const std::filesystem::path& file,
                   Expectations expectations = Expectations::kKeep) {
    return check_trace(file, gpu, expectations);
  }

  std::string wrong;  ///< The result whose second element the GPU makes 4.
  SimulatedGpu gpu{[this](const Trace&, Outcome& outcome) {
    if (!wrong.empty()) outcome.at(wrong).at(4) = std::byte{4};
  }};
};

TEST_F(Check, ShowsDifferencesSideBySide) {
  EXPECT_TRUE(check(doubling("")).passed);
  wrong = "a";
  const TestResult result = check(doubling(""));
  EXPECT_FALSE(result.passed);
  EXPECT_EQ(result.explanation,
            "mismatch: buffer 'a' differs in 1 of 2 elements\n"
            "  index  simulator  GPU\n"
            "  [1]    2          4\n");
  EXPECT_TRUE(check(doubling("expect = 'a.npy'\natol = 2")).passed);
}

TEST_F(Check, IgnoresScratchBuffersWhereResultsAreMarkedButNeverWhatIsShown) {
  const std::string scratch_buffer = "[buffers.scratch]\ndtype = 'u32'\nshape = [2]";
  wrong = "scratch";
  EXPECT_FALSE(check(doubling(scratch_buffer)).passed);
  EXPECT_TRUE(check(doubling("expect = 'a.npy'\n" + scratch_buffer)).passed);
  wrong = "%r0";
  EXPECT_THAT(check(doubling("expect = 'a.npy'", "show = ['%r0']")).explanation, HasSubstr("%r0"));
}

TEST_F(Check, RecordsWhatTheGpuGaveEvenIfTheSimulatorDiffers) {
  const std::filesystem::path file =
      doubling("[buffers.unused]\ndtype = 'u8'\nshape = [1]", "show = ['%r0']");
  wrong = "a";
  EXPECT_FALSE(check(file, Expectations::kRecord).passed);
  const Trace recorded = read_trace(file);
  EXPECT_FALSE(recorded.buffers[1].expect);
  EXPECT_TRUE(recorded.launches[0].expect.contains("%r0"));
  const Report replayed = run(recorded);
  ASSERT_EQ(replayed.mismatches.size(), 1);
  EXPECT_EQ(replayed.mismatches[0].first[0].want, 4);
  wrong = "";
  EXPECT_THAT(check(write_trace(test::kIdleLaunch), Expectations::kRecord).explanation,
              HasSubstr("nothing to record"));
}

TEST_F(Check, NeverLaunchesWhatMayHarmTheGpu) {
  const auto refusal = [&](const std::string& code, const std::string& keys = "") {
    return check(write_trace("[[launch]]\nblock = [1]\ncode = '" + code + "'\n" + keys))
        .explanation;
  };
  EXPECT_THAT(refusal("ret;", "[expect]\nfindings = ['race']"),
              HasSubstr("the trace expects an error"));
  EXPECT_THAT(refusal("trap;"),
              StartsWith("not launched, because the simulator found an error\nerror[trap]"));
  EXPECT_THAT(refusal("txq.width.b32 %r0, [%rd0];"), StartsWith("unsupported: "));
  const std::string amd = "version = 1\narch = 'gfx942'\n[[launch]]\nblock = [1]\ncode = 's_nop 0'";
  EXPECT_THAT(check(scratch.write("amd.toml", amd)).explanation, HasSubstr("the GPU is NVIDIA's"));
  EXPECT_TRUE(
      check(doubling("[tensor_maps.m]\nbuffer = 'a'\ndims = [2]\nstrides = []\nbox = [3]")).passed);
  EXPECT_EQ(gpu.launches, 0);
}

TEST_F(Check, LaunchesAHintedCopyOnlyWhereItsAddressIsHiddenFromTheAssembler) {
  const auto copying = [&](const std::string& before, const std::string& address) {
    return write_trace(
        "[buffers.a]\ndtype = 'u32'\nshape = [8]\ninit = 'iota'\n"
        "[buffers.s]\nspace = 'shared'\ndtype = 'u32'\nshape = [8]\n"
        "[[launch]]\nblock = [1]\nshow = ['s']\ncode = '''\n"
        "createpolicy.fractional.L2::evict_last.b64 %policy; add.u32 %to, s, $(lane * 16);\n" +
        before + "cp.async.cg.shared.global.L2::cache_hint [" + address +
        "], [a], 16, %policy;\ncp.async.wait_all;\'\'\'");
  };
  const std::string hide = "min.u32 %to, %to, 0x7FFFFFFF; ";
  const std::vector<std::pair<std::string, std::string>> unsafe{
      {"", "%to"},
      {"", "s"},
      {"mov.u32 %to, s; " + hide, "%to"},
      {"@$(lane < 1) " + hide, "%to"},
      {hide + "again: ", "%to"},
      {"mov.u32 %to, $(lane); " + hide, "s + %to"}};
  for (const auto& [before, address] : unsafe) {
    EXPECT_THAT(check(copying(before, address)).explanation,
                AllOf(HasSubstr("t.toml:16: not launched"), HasSubstr("min.u32")))
        << before << address;
  }
  std::ostringstream out;
  EXPECT_FALSE(fuzz_trace(copying("", "%to"), {}, gpu, out));
  EXPECT_THAT(out.str(), HasSubstr("min.u32"));
  EXPECT_EQ(gpu.launches, 0);
  EXPECT_TRUE(check(copying(hide, "%to")).passed);
}

TEST_F(Check, NeverLaunchesWhatMayWaitForRegisters) {
  const std::string increase = "setmaxnreg.inc.sync.aligned.u32 232;";
  const std::string decrease = "setmaxnreg.dec.sync.aligned.u32 24;";
  const auto write_module = [&](const std::string& body, const std::string& directive = "") {
    scratch.write("k.ptx", ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() " +
                               directive + " {" + body + "}");
  };
  const auto launching = [&](const std::string& what, const std::string& block = "128") {
    return check(
        write_trace("[buffers.a]\ndtype = 'u8'\nshape = [1]\nexpect = [0]\n"
                    "[[launch]]\nblock = [" +
                    block + "]\n" + what));
  };
  EXPECT_THAT(launching("code = '" + decrease + increase + "'").explanation,
              HasSubstr("t.toml:9: not launched, because setmaxnreg in hand-written code"));
  write_module(increase);
  EXPECT_THAT(launching("module = 'k.ptx'").explanation,
              HasSubstr("k.ptx:4: not launched, because this setmaxnreg.inc may wait for ever"));
  write_module(decrease + increase, ".maxnreg 120");
  EXPECT_THAT(launching("module = 'k.ptx'", "256").explanation,
              HasSubstr("a thread can get 216 registers at most"));
  write_module("setmaxnreg.dec.sync.aligned.u32 48;" + increase);
  EXPECT_THAT(launching("module = 'k.ptx'", "1024").explanation,
              HasSubstr("a thread can get 176 registers at most"));
  EXPECT_EQ(gpu.launches, 0);
  write_module(decrease + increase);
  EXPECT_TRUE(launching("module = 'k.ptx'").passed);
  write_module(decrease + increase, ".maxnreg 128");
  EXPECT_TRUE(launching("module = 'k.ptx'", "256").passed);
}

TEST_F(Check, FailsWhereNoResultIsCompared) {
  const std::string loading =
      "[buffers.a]\ndtype = 'u32'\nshape = [2]\ninit = 'iota'\n"
      "[buffers.s]\nspace = 'shared'\ndtype = 'u32'\nshape = [1]\n"
      "[[launch]]\nblock = [1]\ncode = 'ld.global.u32 %r0, [a + 4]; st.shared.u32 [s], %r0;'\n";
  const TestResult result = check(write_trace(loading));
  EXPECT_FALSE(result.passed);
  EXPECT_THAT(result.explanation, HasSubstr("Add `show`"));
  std::ostringstream out;
  EXPECT_FALSE(fuzz_trace(write_trace(loading), {.rounds = 2}, gpu, out));
  EXPECT_THAT(out.str(), HasSubstr("Add `show`"));
  EXPECT_TRUE(check(write_trace(loading + "show = ['s']")).passed);
}

TEST_F(Check, ReportsAMismatchThatItCannotSave) {
  wrong = "a";
  std::ostringstream out;
  EXPECT_FALSE(fuzz_trace(doubling(""), {.mismatches = scratch.write("file", "")}, gpu, out));
  EXPECT_THAT(out.str(), AllOf(StartsWith("mismatch: "), HasSubstr("The trace is not saved")));
}

TEST_F(Check, FreshInputsFindWhatTheTracesOwnMiss) {
  const std::filesystem::path file = write_trace(
      std::string("[buffers.a]\ndtype = 'u32'\nshape = [2]\ninit = [0, 100]\nexpect = [0, 200]") +
      kDoubling);
  const CampaignOptions options{.rounds = 400, .mismatches = scratch.path("found")};
  std::ostringstream out;
  EXPECT_TRUE(fuzz_trace(file, options, gpu, out));
  EXPECT_EQ(out.str(), "400 inputs compared, 0 refused by the simulator, 0 mismatches\n");

  SimulatedGpu wrong_at_84([](const Trace&, Outcome& outcome) {
    if (outcome.at("a")[0] == std::byte{84}) outcome.at("a")[0] = std::byte{85};
  });
  EXPECT_TRUE(check_trace(file, wrong_at_84, Expectations::kKeep).passed);
  EXPECT_FALSE(fuzz_trace(file, options, wrong_at_84, out));
  const Report replayed = run(read_trace(find_traces(options.mismatches).at(0)));
  ASSERT_EQ(replayed.mismatches.size(), 1);
  EXPECT_EQ(replayed.mismatches[0].first[0].want, 85);
  EXPECT_THROW(fuzz_trace(write_trace(test::kIdleLaunch), options, gpu, out), InputError);
}

TEST_F(Check, AFaultOrAHangInTheChildCostsOneLaunch) {
  const std::unique_ptr<Gpu> isolated =
      open_isolated_gpu({test::built_program("stand_in_server")}, std::chrono::seconds(2));
  EXPECT_EQ(isolated->identity().name, "Stand-in");
  const std::string good = read_file(doubling(""));
  for (const auto& [about, message] :
       {std::pair{"fault", "a planted fault"}, {"die", "has died"}, {"hang", "no answer in 2 s"}}) {
    const std::string bad =
        scratch.write("bad.toml", "about = '" + std::string(about) + "'\n" + good);
    EXPECT_THAT(check_trace(bad, *isolated, Expectations::kKeep).explanation, HasSubstr(message));
    EXPECT_TRUE(check_trace(doubling(""), *isolated, Expectations::kKeep).passed);
  }
}

}  // namespace
}  // namespace gpusim::hwcheck
