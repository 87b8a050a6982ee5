#include "hwcheck/litmus/litmus.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "gpusim/run.h"
#include "hwcheck/litmus/launch.h"
#include "hwcheck/litmus/verdict.h"
#include "sim/formats/trace/elements.h"

namespace gpusim::hwcheck::litmus {
namespace {

Program find(const std::string& shape, const std::string& variant) {
  static const std::vector<Program> all = all_programs();
  const auto found = std::find_if(all.begin(), all.end(), [&](const Program& one) {
    return one.shape == shape && one.variant == variant;
  });
  return all.at(found - all.begin());
}

/// Gives values that no outcome has, except in the first instance of one program.
class StandIn : public Gpu {
 public:
  StandIn(const Program& program, Bytes seen)
      : text_(*staggered_trace(program).launches[0].module_text), seen_(std::move(seen)) {}

  GpuIdentity identity() override { return {"a stand-in", "none"}; }
  Bytes encode(const Trace& /*trace*/) override { return {}; }
  std::vector<Bytes> run(const Trace& trace) override {
    std::vector<Bytes> buffers;
    buffers.reserve(trace.buffers.size());
    for (const Buffer& buffer : trace.buffers)
      buffers.emplace_back(byte_size(buffer), std::byte(buffer.name == "tally" ? 0 : 9));
    if (trace.launches[0].module_text == text_)
      std::copy(seen_.begin(), seen_.end(), buffers[1].begin());
    return buffers;
  }

 private:
  std::string text_;
  Bytes seen_;
};

TEST(Litmus, FailsOnlyOnAForbiddenOutcome) {
  const Bytes flag_but_no_data{std::byte{1}, std::byte{0}};
  const LitmusOptions once{.seconds = 0, .instances = 64};
  std::ostringstream out;
  StandIn weak(find("MP", "relaxed.gpu, grid, global"), flag_but_no_data);
  EXPECT_TRUE(run_litmus(weak, once, out));
  EXPECT_NE(out.str().find(" 1  allowed\n"), std::string::npos);

  StandIn broken(find("MP", "release/acquire.gpu, grid, global"), flag_but_no_data);
  EXPECT_FALSE(run_litmus(broken, once, out));
  EXPECT_NE(out.str().find(" 1  forbidden by checker and PTX: FAILED\n"), std::string::npos);
  EXPECT_TRUE(out.str().ends_with(" passed, 1 failed\n"));
}

TEST(Litmus, KnowsWhoForbidsWhat) {
  const struct {
    const char* shape;
    const char* variant;
    bool checker;
    bool axioms;
  } cases[] = {{"MP", "plain, block, shared", false, false},
               {"MP", "release/acquire.cta, block, shared", true, true},
               {"MP", "release/acquire.cta, cluster, shared", false, false},
               {"MP", "fence.acq_rel.cluster, cluster, shared", true, true},
               {"MP", "fence.sc.cluster, grid, global", false, false},
               {"MP+atomic", "release/acquire.gpu, grid, global", true, true},
               {"MP+barrier", "release/acquire.gpu, grid, global", true, true},
               {"MP+shuffle", "release/acquire.gpu, grid, global", true, false},
               {"CoRR", "relaxed.gpu, grid, global", true, true},
               {"LB", "relaxed.gpu, grid, global", false, false},
               {"LB+cluster", "relaxed.cluster, cluster, shared", false, false},
               {"LB+mbarrier", "release/acquire.cta, cluster, global", false, false},
               {"LB+mbarrier", "relaxed.cta, block, shared", true, false},
               {"WRC", "fence.acq_rel.gpu, grid, global", true, true},
               {"SB", "fence.acq_rel.gpu, grid, global", false, false},
               {"SB", "fence.sc.gpu, grid, global", false, true},
               {"2+2W", "release/acquire.gpu, grid, global", false, false},
               {"2+2W", "fence.sc.gpu, grid, global", false, true},
               {"IRIW", "release/acquire.sys, grid, global", false, false},
               {"IRIW", "fence.sc.sys, grid, global", false, true}};
  for (const auto& each : cases) {
    const Program program = find(each.shape, each.variant);
    EXPECT_EQ(checker_forbids(program), each.checker) << each.shape << ", " << each.variant;
    EXPECT_EQ(axioms_forbid(program), each.axioms) << each.shape << ", " << each.variant;
  }
}

TEST(Litmus, KnowsWhichStagesAreSafe) {
  const std::vector<Stage> stages = all_stages();
  const auto forbids = [&](const std::string& shape, const std::string& variant) {
    const auto found = std::find_if(stages.begin(), stages.end(), [&](const Stage& one) {
      return one.shape == shape && one.variant == variant;
    });
    return checker_forbids(stages.at(found - stages.begin()));
  };
  EXPECT_FALSE(forbids("refill", "bar.sync, own tile"));
  EXPECT_TRUE(forbids("refill", "used, own tile"));
  EXPECT_TRUE(forbids("refill", "issuer fences, own tile"));
  EXPECT_FALSE(forbids("refill", "issuer fences, own tile, peer"));
  EXPECT_TRUE(forbids("one lane posts", "shfl, global, peer"));
  EXPECT_FALSE(forbids("neighbours", "shfl, own tile"));
}

TEST(Litmus, CountsTheOutcomeThatTheKernelHad) {
  // Without a seed the simulator shows no weak outcome, so ask for one that any machine gives.
  for (const char* variant : {"relaxed.gpu, grid, global", "relaxed.cluster, cluster, shared"}) {
    Program program = find("S", variant);
    for (const unsigned last_write : {1, 2}) {
      program.finals[0].value = last_write;
      const Report report = run(stressed_trace(program, 256, 1), {.check = false, .threads = 1});
      Tally tally;
      tally.add(program, {report.buffers[0].as<std::byte>(), report.buffers[1].as<std::byte>()});
      EXPECT_EQ(tally.runs, 256);
      EXPECT_GT(tally.primed, 0);
      EXPECT_EQ(tally.weak, last_write == 2 ? tally.primed : 0);
    }
  }
}

}  // namespace
}  // namespace gpusim::hwcheck::litmus
