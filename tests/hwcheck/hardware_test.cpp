// The traces under traces/hardware: the page that lists them, and how they are recorded.
#include <gmock/gmock.h>

#include <filesystem>

#include "hwcheck/check.h"
#include "sim/core/base/files.h"
#include "tests/helpers/simulated_gpu.h"
#include "tests/helpers/trace_files.h"

namespace gpusim::hwcheck {
namespace {

namespace fs = std::filesystem;

TEST(HardwarePage, LinksEveryTrace) {
  const std::string page = read_file(GPUSIM_SOURCE_DIR "/docs/hardware.md");
  const std::vector<fs::path> traces = find_traces(GPUSIM_SOURCE_DIR "/traces/hardware");
  EXPECT_FALSE(traces.empty());
  for (const fs::path& trace : traces) {
    const std::string link = "](../" + trace.lexically_relative(GPUSIM_SOURCE_DIR).string() + ")";
    EXPECT_NE(page.find(link), std::string::npos) << link;
  }
}

class RecordingOnAGpu : public test::TraceFiles {
 protected:
  std::string recorded(const std::string& rest) {
    const std::string file = write_trace(rest);
    test::SimulatedGpu gpu;
    const TestResult result = check_trace(file, gpu, Expectations::kRecord);
    EXPECT_TRUE(result.passed) << result.explanation;
    return read_file(file);
  }
};

TEST_F(RecordingOnAGpu, TakesASharedBufferButNotWhatServesTheExpansion) {
  EXPECT_THAT(recorded("[buffers.tile]\nspace = 'shared'\ndtype = 'u8'\nshape = [2]\n"
                       "[[launch]]\nblock = [1]\ncode = 'st.shared.u8 [tile + 1], 7;'\n"
                       "show = ['tile']\n"),
              testing::HasSubstr("shape = [2]\nexpect = [0, 7]\n"));
}

TEST_F(RecordingOnAGpu, LeavesATraceOfTensorMapsAlone) {
  const std::string maps =
      "[buffers.x]\ndtype = 'u8'\nshape = [16]\n"
      "[tensor_maps.map]\nbuffer = 'x'\ndims = [16]\nstrides = []\nbox = [16]\n";
  EXPECT_EQ(recorded(maps), test::kTraceHead + maps);
}

}  // namespace
}  // namespace gpusim::hwcheck
