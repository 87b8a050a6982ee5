// Campaigns, with the simulator in the GPU's place: shrinking, shards, recordings and replay.
#include <gmock/gmock.h>

#include <sstream>

#include "hwcheck/families/families.h"
#include "hwcheck/fuzz/campaign.h"
#include "hwcheck/fuzz/case.h"
#include "hwcheck/recording/gzip.h"
#include "hwcheck/recording/recording.h"
#include "hwcheck/recording/replay.h"
#include "sim/base/files.h"
#include "tests/support/scratch.h"
#include "tests/support/simulated_gpu.h"

namespace gpusim::hwcheck {
namespace {

using test::SimulatedGpu;
using testing::EndsWith;
using testing::HasSubstr;

class Fuzz : public testing::Test {
 protected:
  bool fuzz(const SimulatedGpu::Fault& fault = nullptr,
            const std::vector<Family>& known = all_families()) {
    std::ostringstream out;
    const bool passed = run_campaign(
        known, options, [&] { return std::make_unique<SimulatedGpu>(fault); }, out);
    printed = out.str();
    return passed;
  }

  bool replays(const std::string& path) {
    std::ostringstream out;
    const bool passed = replay({path}, 2, out);
    printed = out.str();
    return passed;
  }

  std::set<std::string> recorded_in(const std::string& folder) {
    std::set<std::string> lines;
    for_each_recording({scratch.path(folder)},
                       [&](const RecordingText& text) { lines.insert(text.json); });
    return lines;
  }

  test::Scratch scratch;
  CampaignOptions options{.families = {"ldmatrix"},
                          .rounds = 1,
                          .most_cases = 8,
                          .mismatches = scratch.path("mismatches")};
  std::string printed;
};

TEST_F(Fuzz, EndsWithWhatItCovered) {
  EXPECT_TRUE(fuzz());
  EXPECT_THAT(printed, HasSubstr("        88          1  movmatrix sync aligned m8n8 trans b16\n"));
  EXPECT_THAT(printed, HasSubstr("\n264 cases, 0 mismatches in "));
  options.shard = {0, 3};
  EXPECT_TRUE(fuzz());
  EXPECT_THAT(printed, HasSubstr("Forms not covered\n  stmatrix "));
  options.families = {"ldmatrx"};
  EXPECT_THROW(fuzz(), InputError);
}

TEST_F(Fuzz, ShrinksAMismatchToOneSimpleCaseThatExpectsTheGpusResult) {
  EXPECT_FALSE(fuzz([](const Trace& trace, Outcome& outcome) {
    const std::string module = trace.launches[0].module_text.value_or("");
    if (module.find("ldmatrix.sync.aligned.m8n8.x4") != std::string::npos)
      std::swap(outcome.at("%r1"), outcome.at("%r2"));
  }));
  EXPECT_THAT(printed, HasSubstr("FAIL ldmatrix ldmatrix.sync.aligned.m8n8.x4.b16\n"));
  const Trace shrunk = read_trace(find_traces(options.mismatches).at(0));
  EXPECT_EQ(shrunk.launches[0].grid.x, 1);
  EXPECT_TRUE(std::holds_alternative<Iota>(shrunk.buffers[0].init));
  const Report report = run(shrunk);
  EXPECT_EQ(report.buffer("offset").as<std::uint32_t>()[7], 7 * 16);
  EXPECT_EQ(report.mismatches.size(), 2);
}

TEST_F(Fuzz, AnUnexplainedReturnValueIsAMismatch) {
  options.families = {"contended"};
  options.shard = {0, 180};
  EXPECT_FALSE(fuzz([](const Trace&, Outcome& outcome) {
    for (std::byte& byte : outcome.at(outcome.contains("%d") ? "%d" : "%d0"))
      byte = std::byte{0x5A};
  }));
  EXPECT_THAT(printed, HasSubstr("on the GPU, no order of the "));
}

TEST_F(Fuzz, AGpuThatFailsIsNotMadeToFailAgainAndAgain) {
  int failures = 0;
  EXPECT_FALSE(fuzz([&](const Trace& trace, Outcome&) {
    if (trace.launches[0].module_text.value_or("").find("movmatrix") == std::string::npos) return;
    ++failures;
    throw GpuError("a planted fault");
  }));
  EXPECT_EQ(failures, 2);
  EXPECT_THAT(printed, HasSubstr("\n176 cases, 2 mismatches in "));
}

Probe racing(Dice& /*dice*/, const Mnemonic& /*op*/) {
  Probe probe(64);
  probe.emit("st.global.u32 [{}], $(warp);", probe.global({"word"}));
  return probe;
}

Probe mismodelled(Dice& /*dice*/, const Mnemonic& /*op*/) {
  Probe probe;
  probe.per_thread({"d", DType::kU32, 1, Input::kZeros, Output::kExact});
  probe.draw = [](Dice&, Case& drawn) { drawn.model = [](State& state) { state.set("d", {1}); }; };
  return probe;
}

TEST_F(Fuzz, LaunchesNothingThatTheCheckerOrTheModelObjectsTo) {
  options.families = {};
  EXPECT_FALSE(fuzz([](const Trace&, Outcome&) { ADD_FAILURE() << "launched"; },
                    {{"planted", {{{}, racing}, {{}, mismodelled}}}}));
  EXPECT_THAT(printed, HasSubstr("not launched, because the simulator found an error"));
  EXPECT_THAT(printed, HasSubstr("simulator  model"));
}

TEST_F(Fuzz, ShardsAndThreadsShareOutTheSameCasesAndTheirRecordingsMerge) {
  options.recordings = scratch.path("whole");
  ASSERT_TRUE(fuzz());
  options.recordings = scratch.path("parts");
  options.threads = 2;
  for (const unsigned shard : {0, 1, 1}) {
    options.shard = {shard, 2};
    ASSERT_TRUE(fuzz());
  }
  EXPECT_EQ(recorded_in("parts"), recorded_in("whole"));
  EXPECT_TRUE(replays(scratch.path("parts")));
  EXPECT_THAT(printed, HasSubstr("Stand-in, driver 0, 20"));
  EXPECT_THAT(printed, EndsWith("\n264 passed, 0 failed\n"));
}

TEST_F(Fuzz, ReplayFailsOnOtherResultsAndNamesWhatIsDamaged) {
  options.recordings = scratch.path("good");
  ASSERT_TRUE(fuzz());
  const std::string line = *recorded_in("good").begin();
  const auto edited = [&](const std::string& from, const std::string& to) {
    return scratch.write("edited.jsonl",
                         std::string(line).replace(line.rfind(from), from.size(), to));
  };
  EXPECT_FALSE(replays(edited("m8n8.x1", "m8n8.x1.trans")));
  EXPECT_THAT(printed, EndsWith("\n0 passed, 8 failed\n"));
  EXPECT_THROW(replays(edited("\"version\":1", "\"version\":2")), UnsupportedError);
  EXPECT_THROW(replays(edited("\"digest\"", "\"digit\"")), InputError);
  EXPECT_THROW(replays(edited("\"cases\":8", "\"cases\":-8")), InputError);
  const std::string packed = gzip(line);
  EXPECT_THROW(replays(scratch.write("cut.jsonl.gz", packed.substr(0, packed.size() / 2))),
               InputError);
  EXPECT_THROW(replays(scratch.write("empty.jsonl", "")), InputError);
}

}  // namespace
}  // namespace gpusim::hwcheck
