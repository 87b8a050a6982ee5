// Campaigns, with the simulator in the GPU's place: shrinking, shards, recordings and replay.
#include <gmock/gmock.h>

#include <sstream>

#include "hwcheck/families/families.h"
#include "hwcheck/fuzz/campaign.h"
#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/schedule.h"
#include "hwcheck/recording/gzip.h"
#include "hwcheck/recording/recording.h"
#include "hwcheck/recording/replay.h"
#include "sim/core/base/files.h"
#include "sim/formats/snippet/expand.h"
#include "tests/helpers/scratch.h"
#include "tests/helpers/simulated_gpu.h"

namespace gpusim::hwcheck {
namespace {

using test::SimulatedGpu;
using testing::EndsWith;
using testing::HasSubstr;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.rfind(from), from.size(), to);
}

class Fuzz : public testing::Test {
 protected:
  bool fuzz(const SimulatedGpu::Fault& fault = nullptr,
            const std::vector<Family>& known = families_for("sm_90a")) {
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

  /// Of a file that is not all recordings: what is printed before the error.
  std::string replay_of_bad(const std::string& contents) {
    std::ostringstream out;
    EXPECT_THROW(replay({scratch.write("bad.jsonl", contents)}, 2, out), InputError);
    return out.str();
  }

  std::string one_recording() {
    options.recordings = scratch.path("good");
    EXPECT_TRUE(fuzz());
    return *recorded_in("good").begin();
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
  probe.per_thread({"d", DType::kU32, 2, Input::kZeros, Output::kExact});
  probe.draw = [](Dice&, Case& drawn) {
    drawn.model = [](State& state) { state.set("d", {0, 0, 0, 7}); };
  };
  return probe;
}

TEST_F(Fuzz, LaunchesNothingThatTheCheckerOrTheModelObjectsTo) {
  options.families = {};
  EXPECT_FALSE(fuzz([](const Trace&, Outcome&) { ADD_FAILURE() << "launched"; },
                    {{"planted", {{{}, racing}, {{}, mismodelled}}}}));
  EXPECT_THAT(printed, HasSubstr("not launched, because the simulator found an error"));
  EXPECT_THAT(printed, HasSubstr("simulator  model"));
}

TEST_F(Fuzz, WhereTheModelDiffersTheTraceExpectsItsResults) {
  options.families = {};
  EXPECT_FALSE(fuzz(nullptr, {{"planted", {{{}, mismodelled}}}}));
  const Report report = run(read_trace(find_traces(options.mismatches).at(0)));
  ASSERT_EQ(report.mismatches.size(), 1);
  EXPECT_THAT(to_text(report), HasSubstr("'%d1' differs in 1 of 32"));
  EXPECT_EQ(report.mismatches[0].first[0].want, 7);
}

TEST_F(Fuzz, FailsIfItComparedNothing) {
  options.seconds = 0;
  EXPECT_FALSE(fuzz());
  EXPECT_THAT(printed, HasSubstr("Nothing was compared"));
}

TEST_F(Fuzz, AnErrorLosesNoRecording) {
  options.recordings = scratch.path("kept");
  int launches = 0;
  EXPECT_THROW(fuzz([&](const Trace&, Outcome&) {
                 if (++launches == 3) throw std::bad_alloc();
               }),
               std::bad_alloc);
  EXPECT_EQ(recorded_in("kept").size(), 2);
}

TEST_F(Fuzz, GoesOnWithoutAFolderForMismatchesOrASecondContext) {
  options.mismatches = scratch.write("file", "");
  options.threads = 2;
  int opened = 0;
  int launches = 0;
  const auto open_once = [&] {
    if (opened++ > 0) throw GpuError("out of memory");
    return std::make_unique<SimulatedGpu>([&](const Trace&, Outcome&) {
      if (launches++ == 0) throw GpuError("a planted fault");
    });
  };
  std::ostringstream out;
  EXPECT_FALSE(run_campaign(families_for("sm_90a"), options, open_once, out));
  EXPECT_THAT(out.str(), HasSubstr("note: going on with one thread fewer: out of memory\n"));
  EXPECT_THAT(out.str(), HasSubstr("file: cannot make the folder"));
  EXPECT_THAT(out.str(), HasSubstr("\n256 cases, 1 mismatches in "));
}

TEST_F(Fuzz, SomeAddressesAreConstant) {
  std::size_t answered_true = 0;
  const Family family = load_store_family();
  for (const Assignment& assignment : assignments_of(family)) {
    for (std::uint64_t seed = 0; seed < 40 && opcode_of(*assignment.form) == "isspacep"; ++seed) {
      const Batch batch(assignment, rc::Random(seed), 4);
      if (!batch.mnemonic().has("const")) continue;
      const Bytes answers = simulate(expand_code(batch.trace())).at("%answer");
      answered_true += std::count(answers.begin(), answers.end(), std::byte{1});
    }
  }
  EXPECT_GT(answered_true, 0);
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
  const std::string line = one_recording();
  const auto edited = [&](const std::string& from, const std::string& to) {
    return scratch.write("edited.jsonl", replaced(line, from, to));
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

TEST_F(Fuzz, ReplayCountsWhatItCannotReadAndGoesOn) {
  const std::string line = one_recording();
  const std::vector<std::pair<std::string, std::string>> bad_lines{
      {"junk\n", "it is not a JSON object"},
      {replaced(replaced(line, "Stand-in", "Other"), "\"cases\":8",
                "\"cases\":9223372036854775807"),
       "has room for 8"},
      {replaced(line, "\"module\":", "\"model\":"), "has no 'module'"},
      {replaced(line, "\"exact\":", "\"exact\":[\"tensor maps\"],\"was\":"),
       "no tensor map to compare"}};
  for (const auto& [bad, cause] : bad_lines) {
    const std::string out = replay_of_bad(bad + line);
    EXPECT_THAT(out, HasSubstr(cause + "\n"));
    EXPECT_THAT(out, EndsWith("\n8 passed, 1 failed\n"));
  }
  const std::string packed = gzip(line);
  for (const std::string& second : {'\0' + packed.substr(1), packed.substr(0, 1)}) {
    EXPECT_THAT(replay_of_bad(packed + second), EndsWith("\n8 passed, 1 failed\n"));
  }
}

TEST_F(Fuzz, ReplayCountsABatchOnceForEachGpu) {
  const std::string line = one_recording();
  EXPECT_TRUE(replays(scratch.write(
      "copies.jsonl", line + replaced(line, "\"date\":\"2", "\"date\":\"3") +
                          replaced(line, "Stand-in", "Other") + replaced(line, "\n", ""))));
  EXPECT_THAT(printed, EndsWith("\n16 passed, 0 failed\n"));
}

}  // namespace
}  // namespace gpusim::hwcheck
