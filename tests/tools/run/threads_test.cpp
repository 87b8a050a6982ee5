// Real kernels on several host threads, for TSan to watch.
#include <gtest/gtest.h>

#include <condition_variable>
#include <cstdlib>
#include <future>
#include <map>
#include <thread>
#include <unordered_set>

#include "gpusim/run.h"
#include "tests/helpers/passes.h"
#include "tests/tools/run/random_phases.h"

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

TEST(HostThreads, GiveTheFullPassesReportOfEachTrace) {
  for (const char* folder : {"bugs", "mistakes", "amd", "compiled"}) {
    for (const auto& file :
         find_traces(std::filesystem::path(GPUSIM_SOURCE_DIR "/traces") / folder)) {
      SCOPED_TRACE(file);
      test::report_of_all_passes(read_trace(file));
    }
  }
}

// To search further: GPUSIM_CASES=10000 run_tests --gtest_filter='*RandomKernels'
TEST(HostThreads, GiveTheFullPassesReportOfRandomKernels) {
  const char* cases = std::getenv("GPUSIM_CASES");
  const int count = std::max(cases != nullptr ? std::stoi(cases) : 300, 60);
  std::map<std::string, int> mix;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    hwcheck::Dice dice{rc::Random(seed)};
    const test::Snippet snippet = test::random_phases(dice);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << snippet.grid.x << " blocks of "
                                    << snippet.block.x << ":\n"
                                    << snippet.body);
    const Report report = test::report_of_all_passes(to_trace(snippet));
    ++mix[report.findings.empty() ? "clean" : report.findings[0].code];
  }
  EXPECT_GT(mix["clean"], count / 4);
  EXPECT_GT(mix["data-race"], count / 10);
}

TEST(HostThreads, ShareTheChecksOfAGrid) {
  std::mutex mutex;
  std::condition_variable joined;
  std::unordered_set<std::thread::id> threads;
  test::Snippet snippet{.body = "mad.wide.u32 %rd0, %thread, 4, %in; ld.global.u32 %r0, [%rd0];",
                        .buffers = {test::zeros<std::uint32_t>("in", 128)},
                        .grid = {64},
                        .block = {128}};
  snippet.options.threads = 2;
  snippet.options.progress = [&](std::uint64_t started, std::uint64_t /*total*/) {
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    joined.notify_all();
    if (started == 1)
      joined.wait_for(lock, std::chrono::seconds(20), [&] { return threads.size() == 2; });
  };
  EXPECT_TRUE(run_snippet(snippet).clean());
  EXPECT_EQ(threads.size(), 2);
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
