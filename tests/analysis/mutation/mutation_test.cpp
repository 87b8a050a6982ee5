// docs/mutation.md says what this proves.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "tests/analysis/mutation/campaign.h"
#include "tests/analysis/mutation/mutants.h"
#include "tests/helpers/snippet.h"

namespace gpusim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

TEST(Mutation, TheRepositorysKernels) {
  Campaign campaign;
  campaign.add_folder(GPUSIM_SOURCE_DIR "/traces");
  std::cout << campaign.summary();
  EXPECT_GT(campaign.mutations["barrier, deleted"].caught, 0);
  EXPECT_THAT(campaign.missed, IsEmpty());
  EXPECT_THAT(campaign.unexplained, IsEmpty());
}

TEST(Mutation, TheCorpus) {
  const char* folders = std::getenv("GPUSIM_CORPUS");
  if (folders == nullptr || *folders == 0) GTEST_SKIP() << "GPUSIM_CORPUS is not set";
  Campaign campaign;
  std::istringstream words(folders);
  for (std::string folder; words >> folder;) campaign.add_folder(folder);
  std::cout << campaign.summary();
  EXPECT_THAT(campaign.missed, IsEmpty());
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

// Relaxed accesses never race, so the checks have nothing to say although the barrier matters.
TEST(Campaign, NoticesAMutantThatPassesWithOtherOutput) {
  const Campaign campaign = campaign_of(R"(@%p0 st.relaxed.cta.u32 [%out], 1;
                                           bar.sync 0;
                                           setp.eq.u32 %p1, %thread, 0; @%p1 st.relaxed.cta.u32 [%out], 2;)");
  EXPECT_THAT(campaign.missed, ElementsAre(StartsWith("snippet:3 deleted")));
}

}  // namespace
}  // namespace gpusim::test
