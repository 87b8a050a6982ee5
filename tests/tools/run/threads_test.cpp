// Real kernels on several host threads, for TSan to watch.
#include <gtest/gtest.h>

#include <future>

#include "gpusim/run.h"

namespace gpusim {
namespace {

/// Those of correct kernels: a race between blocks is a race between host threads too.
std::vector<std::filesystem::path> traces_free_of_races() {
  std::vector<std::filesystem::path> traces = find_traces(GPUSIM_SOURCE_DIR "/traces/compiled");
  for (const std::filesystem::path& trace : find_traces(GPUSIM_SOURCE_DIR "/traces/bugs")) {
    if (trace.filename() == "ok.toml") traces.push_back(trace);
  }
  return traces;
}

TEST(HostThreads, ShareOutAGridWithoutChangingItsResult) {
  for (const std::filesystem::path& trace : traces_free_of_races()) {
    const TestResult result = test_trace(trace, {.check = false, .threads = 4, .seed = 1});
    EXPECT_TRUE(result.passed) << trace << '\n' << result.explanation;
  }
}

TEST(HostThreads, MayEachRunTheSameTraceAtOnce) {
  for (const char* name : {"examples/tile_matmul/trace.toml", "bugs/tma_read_before_wait/bug.toml",
                           "amd/reverse_gfx942.toml"}) {
    const Trace trace = read_trace(std::filesystem::path(GPUSIM_SOURCE_DIR "/traces") / name);
    const auto report = [&] { return to_json(run(trace, {.profile = true})); };
    std::future<std::string> other = std::async(std::launch::async, report);
    const std::string own = report();
    EXPECT_EQ(own, other.get());
  }
}

}  // namespace
}  // namespace gpusim
