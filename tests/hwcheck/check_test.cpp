#include "hwcheck/check.h"

#include <gmock/gmock.h>

#include "tests/support/trace_files.h"

namespace gpusim::hwcheck {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

/// Gives the same bytes for every buffer.
struct FakeGpu : Gpu {
  std::string description() const override { return "fake"; }
  std::vector<Bytes> run(const Trace& trace) override {
    ++runs;
    return {trace.buffers.size(), bytes};
  }

  Bytes bytes{std::byte{0}, std::byte{1}};
  int runs = 0;
};

class Check : public test::TraceFiles {
 protected:
  /// On the simulator, `a` ends as {0, 1}.
  TestResult check(const std::string& keys, Recording recording = Recording::kOff) {
    return check_trace(write_trace("[buffers.a]\ndtype = 'u8'\nshape = [2]\ninit = 'iota'\n" +
                                   keys + test::kIdleLaunch),
                       gpu, recording);
  }

  FakeGpu gpu;
};

TEST_F(Check, ShowsDifferencesSideBySide) {
  EXPECT_TRUE(check("").passed);
  gpu.bytes[1] = std::byte{3};
  const TestResult result = check("");
  EXPECT_FALSE(result.passed);
  EXPECT_EQ(result.explanation,
            "mismatch: buffer 'a' differs in 1 of 2 elements\n"
            "  index  simulator  GPU\n"
            "  [1]    1          3\n");
  EXPECT_TRUE(check("expect = 'a.npy'\natol = 2").passed);
}

TEST_F(Check, IgnoresScratchBuffersWhereResultsAreMarked) {
  const std::string zeros = "[buffers.scratch]\ndtype = 'u8'\nshape = [2]";
  EXPECT_FALSE(check(zeros).passed);
  EXPECT_TRUE(check("expect = 'a.npy'\n" + zeros).passed);
}

TEST_F(Check, RecordsWhatTheGpuGaveEvenIfTheSimulatorDiffers) {
  gpu.bytes[1] = std::byte{3};
  EXPECT_FALSE(check("expect = 'a.npy'", Recording::kOn).passed);
  const Report replayed = run(read_trace(scratch.path("t.toml")));
  ASSERT_EQ(replayed.mismatches.size(), 1);
  EXPECT_THAT(replayed.mismatches[0].first[0].index, ElementsAre(1));
  EXPECT_EQ(replayed.mismatches[0].first[0].want, 3);
  EXPECT_THAT(check("", Recording::kOn).explanation, StartsWith("nothing to record"));
}

TEST_F(Check, NeverLaunchesWhatMayHarmTheGpu) {
  EXPECT_THAT(check("[expect]\nfindings = ['race']").explanation,
              StartsWith("not launched, because the trace expects an error"));
  scratch.write("idle.ptx", test::module_with("", "trap;"));
  EXPECT_THAT(check("").explanation,
              StartsWith("not launched, because the simulator found an error\nerror[trap]"));
  scratch.write("idle.ptx", test::module_with("", "txq.width.b32 %r0, [%rd0];"));
  EXPECT_THAT(check("").explanation, StartsWith("unsupported: "));
  EXPECT_EQ(gpu.runs, 0);
}

}  // namespace
}  // namespace gpusim::hwcheck
