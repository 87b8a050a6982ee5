// docs/mutation.md says what this proves.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "tests/analysis/mutation/campaign.h"
#include "tests/analysis/mutation/machine_code.h"
#include "tests/analysis/mutation/mutants.h"
#include "tests/analysis/mutation/product_chain.h"
#include "tests/analysis/mutation/subject.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

void expect_only_harmless_survivors(const Campaign& campaign) {
  EXPECT_THAT(campaign.missed, IsEmpty());
  if (!has_assembler()) GTEST_SKIP() << "some reasons need ptxas, which is not installed";
  EXPECT_THAT(campaign.unexplained, IsEmpty());
}

TEST(Mutation, TheRepositorysKernels) {
  Campaign campaign;
  campaign.add_folder(GPUSIM_SOURCE_DIR "/traces");
  std::cout << campaign.summary();
  EXPECT_GT(campaign.mutations["barrier, deleted"].caught, 0);
  for (const char* kind :
       {"tcgen05 wait, deleted", "tcgen05 commit, deleted", "tcgen05 commit, made a plain arrival"})
    EXPECT_GT(campaign.mutations[kind].caught, 0) << kind;
  expect_only_harmless_survivors(campaign);
}

TEST(Mutation, TheCorpus) {
  const char* folders = std::getenv("GPUSIM_CORPUS");
  if (folders == nullptr || *folders == 0) GTEST_SKIP() << "GPUSIM_CORPUS is not set";
  Campaign campaign;
  std::istringstream words(folders);
  for (std::string folder; words >> folder;) campaign.add_folder(folder);
  std::cout << campaign.summary();
  expect_only_harmless_survivors(campaign);
}

std::vector<std::string> mutated(const std::string& module) {
  std::vector<std::string> texts;
  for (const Mutant& mutant : mutants_of(module)) texts.push_back(mutant.applied_to(module));
  return texts;
}

TEST(Mutants, DeleteAndWeaken) {
  EXPECT_THAT(mutated("L: @!%p1 bar.sync\n0; // bar.sync 1;"), ElementsAre("L: \n // bar.sync 1;"));
  EXPECT_THAT(mutated("cp.async.bulk.wait_group 1;"),
              ElementsAre("", "cp.async.bulk.wait_group 2;", "cp.async.bulk.wait_group.read 1;"));
  EXPECT_THAT(mutated("st.release.gpu.b32 [a], 1;"),
              ElementsAre("st.relaxed.gpu.b32 [a], 1;", "st.release.cta.b32 [a], 1;"));
  EXPECT_THAT(mutated("barrier.cluster.arrive;barrier.cluster.wait;"),
              ElementsAre("", "barrier.cluster.arrive.relaxed;barrier.cluster.wait;"));
  EXPECT_THAT(mutated("@p mbarrier.test_wait.b64 q, [a], s;"),
              ElementsAre("@p setp.eq.u32 q, 0, 0;"));
}

Campaign campaign_of(const std::string& body) {
  Campaign campaign;
  campaign.add("snippet",
               to_trace({.body = ".shared .b32 s; setp.eq.u32 %p0, %thread, 32;\n" + body,
                         .buffers = {zeros<std::uint32_t>("out", 1)},
                         .block = {64}}));
  return campaign;
}

TEST(Campaign, TellsNeededBarriersFromRedundantOnes) {
  Campaign campaign = campaign_of(R"(bar.sync 0;
                                     @%p0 st.shared.u32 [s], 1;
                                     bar.sync 0;
                                     bar.sync 0;
                                     ld.shared.u32 %r0, [s];
                                     bar.sync 0;
                                     @%p0 st.shared.u32 [s], 2;
                                     ret;
                                     bar.sync 0;)");
  EXPECT_EQ(campaign.mutations["barrier, deleted"].caught, 1);
  EXPECT_THAT(campaign.reasons, ElementsAre(Pair(StartsWith("another barrier"), 2),
                                            Pair(StartsWith("it is never executed"), 1),
                                            Pair(StartsWith("no two threads"), 1)));
}

TEST(Subject, FindsOutWhoseLoadsDecideTheOutput) {
  const Subject subject(
      to_trace({.body = R"(setp.eq.u32 %p0, %thread, 35;
                                             ld.global.v2.u32 {%r0, %r1}, [%in];
                                             @%p0 st.global.u32 [%out], %r1;)",
                .buffers = {zeros<std::uint32_t>("in", 2), zeros<std::uint32_t>("out", 1)},
                .block = {64}}),
      2);
  EXPECT_TRUE(subject.ignores_load("snippet.ptx", 2, {{0, 0xffffffff}, {1, 0xfffffff7}}));
  EXPECT_FALSE(subject.ignores_load("snippet.ptx", 2, {{1, 8}}));
}

TEST(ProductChain, EndsWhereAnythingElseCanReachTheRegisters) {
  const auto chained = [](const std::string& between, const std::set<int>& came_from = {1}) {
    const std::string product = "wgmma.fence.sync; wgmma.mma_async.n8 {%f0, %f1}, %rd0, %rd1;";
    return is_amid_product_chain(product + between + "\n" + product, 2, {{2, came_from}});
  };
  EXPECT_TRUE(chained("add.f32 %f10, %f2, %f3;"));
  EXPECT_FALSE(chained("add.f32 %f2, %f1, %f3;"));
  EXPECT_FALSE(chained("wgmma.mma_async.n16 {%f0, %f1}, %rd0, %rd1;"));
  EXPECT_FALSE(chained("", {0, 1}));
}

TEST(MachineCode, ShowsWhichChangesReachTheGpu) {
  if (!has_assembler()) GTEST_SKIP() << "ptxas is not installed";
  const auto code_with = [](const std::string& fence) {
    const Trace trace = to_trace(
        {.body = "st.global.u32 [%out], 1;" + fence, .buffers = {zeros<std::uint32_t>("out", 1)}});
    return machine_code_of(trace.launches[0].module_text.value_or(""), trace.arch);
  };
  EXPECT_TRUE(code_with("fence.acq_rel.gpu;") == code_with("fence.gpu;"));
  EXPECT_FALSE(code_with("fence.acq_rel.gpu;") == code_with("fence.acq_rel.cta;"));
}

// Relaxed accesses never race, so the checks have nothing to say although the barrier matters.
TEST(Campaign, NoticesAMutantThatPassesWithOtherOutput) {
  const Campaign campaign = campaign_of(R"(@%p0 st.relaxed.cta.u32 [%out], 1;
                                           bar.sync 0;
                                           setp.eq.u32 %p1, %thread, 0; @%p1 st.relaxed.cta.u32 [%out], 2;)");
  EXPECT_THAT(campaign.missed, ElementsAre(StartsWith("snippet:3 deleted")));
}

}  // namespace
}  // namespace gpusim::test
