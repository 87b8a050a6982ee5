// The simulator's seeds, held to what a GPU showed and to what PTX forbids.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <string>

#include "gpusim/run.h"
#include "hwcheck/litmus/launch.h"
#include "hwcheck/litmus/verdict.h"

namespace gpusim::hwcheck::litmus {
namespace {

Trace small_trace(const Program& program) { return undelayed_trace(program, 256); }
Trace small_trace(const Stage& stage) { return stage_trace(stage, 2, 0); }

template <class Test>
std::string name_of(const Test& test) {
  return test.shape + ": " + test.variant;
}

template <class Test>
bool some_seed_shows(const Test& test, std::uint64_t seeds) {
  const Trace trace = small_trace(test);
  Tally tally;
  for (std::uint64_t seed = 1; seed <= seeds && tally.weak == 0; ++seed) {
    const Report report = run(trace, {.check = false, .seed = seed});
    EXPECT_TRUE(report.clean()) << name_of(test) << to_text(report);
    std::vector<Bytes> buffers;
    for (const BufferContents& buffer : report.buffers)
      buffers.emplace_back(buffer.bytes.begin(), buffer.bytes.end());
    tally.add(test, buffers);
  }
  return tally.weak != 0;
}

TEST(WeakOutcomes, SeedsShowNineInTenOfThoseThatAnH200Showed) {
  std::set<std::string> on_gpu;
  std::ifstream list(GPUSIM_SOURCE_DIR "/tests/hwcheck/weak_on_h200.txt");
  for (std::string line; std::getline(list, line);) {
    if (!line.starts_with('#')) on_gpu.insert(line);
  }
  ASSERT_EQ(on_gpu.size(), 297);
  std::set<std::string> missed = on_gpu;
  const auto look_at = [&](const auto& tests, std::uint64_t seeds) {
    for (const auto& test : tests) {
      if (on_gpu.contains(name_of(test)) && some_seed_shows(test, seeds))
        missed.erase(name_of(test));
    }
  };
  look_at(all_programs(), 32);
  look_at(all_stages(), 8);
  RecordProperty("shown", static_cast<int>(on_gpu.size() - missed.size()));
  EXPECT_LE(10 * missed.size(), on_gpu.size()) << testing::PrintToString(missed);
}

// GPUSIM_LITMUS_SEEDS makes the search longer.
TEST(WeakOutcomes, SeedsShowNoneThatPtxOrTheCheckerForbids) {
  const char* asked = std::getenv("GPUSIM_LITMUS_SEEDS");
  const std::uint64_t seeds = asked != nullptr ? std::stoull(asked) : 2;
  unsigned forbidden = 0;
  for (const Program& program : all_programs()) {
    if (!axioms_forbid(program) && !checker_forbids(program)) continue;
    ++forbidden;
    EXPECT_FALSE(some_seed_shows(program, seeds)) << name_of(program);
  }
  for (const Stage& stage : all_stages()) {
    if (!checker_forbids(stage)) continue;
    ++forbidden;
    EXPECT_FALSE(some_seed_shows(stage, seeds)) << name_of(stage);
  }
  EXPECT_GT(forbidden, 300);
}

}  // namespace
}  // namespace gpusim::hwcheck::litmus
