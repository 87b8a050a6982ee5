// The kernels under traces/bugs. Each error listed here is the planted mistake or follows from it.
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <set>

#include "gpusim/run.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

const fs::path kFolder = GPUSIM_SOURCE_DIR "/traces/bugs";
constexpr std::uint64_t kSeeds = 5;

/// Each error's code and its lines of kernel.cu, the main one first. A race may end with the use.
using Errors = std::multiset<std::string>;

const std::map<std::string, Errors> kErrors{
    {"atomic_cta_scope", {"narrow-scope 13 13"}},
    {"atomic_mixed_with_plain_store", {"warp-race 19 11"}},
    {"atomic_relaxed_flag", {"weak-flag 43 45 45"}},
    {"atomic_release_no_acquire", {"weak-flag 33 33"}},
    {"barrier_in_divergent_branch", {"data-race 14 22 22"}},
    {"bulk_read_before_wait", {"unwaited-copy 56 48 66"}},
    {"bulk_store_fence_one_thread", {"missing-proxy-fence 35 25"}},
    {"cluster_exit_while_read", {"exit-during-remote-access 17"}},
    {"cluster_remote_before_sync", {"data-race 15 22"}},
    {"cp_async_ldmatrix_early", {"unwaited-copy 55 48 60", "unwaited-copy 55 51 60"}},
    {"cp_async_no_barrier", {"unshared-wait 24 15 25", "uninitialized-use 25 24"}},
    {"cp_async_no_wait", {"unwaited-copy 27 18 28"}},
    {"cp_async_stage_overwrite", {"early-copy 22 28 37"}},
    {"cp_async_wait_count",
     {"unwaited-copy 34 20 36", "unwaited-copy 34 23 36", "unwaited-copy 34 33 36"}},
    {"epilogue_no_syncthreads", {"data-race 18 7 18"}},
    {"global_scratch_race", {"data-race 12 12", "data-race 12 14 14"}},
    {"ldmatrix_divergent_warp", {"divergence 25 29"}},
    {"ldmatrix_misaligned_row", {"misaligned 38"}},
    {"lock_relaxed_unlock", {"weak-flag 17 17"}},
    {"shared_overrun", {"out-of-bounds 19"}},
    {"shared_uninitialized_read", {"uninitialized-use 21 17"}},
    {"tensormap_no_fence", {"missing-tensormap-fence 44 38"}},
    {"tma_barrier_init_unsynced", {"mbarrier-init-race 44 34"}},
    {"tma_empty_arrival_count", {"deadlock 61 53"}},
    {"tma_expect_tx_small", {"mbarrier-byte-count 43 39", "deadlock 45"}},
    {"tma_read_before_wait", {"unwaited-copy 50 43 54"}},
    {"tma_refill_no_empty_barrier", {"early-copy 56 49 58"}},
    {"tma_store_no_proxy_fence", {"missing-proxy-fence 31 23"}},
    {"tma_store_source_reused", {"unwaited-copy 36 39"}},
    {"wgmma_no_proxy_fence", {"missing-proxy-fence 51 42", "missing-proxy-fence 51 43"}},
    {"wgmma_release_before_wait", {"unshared-wait 78 86 94", "unshared-wait 79 86 94"}},
};

Errors errors_of(const Report& report) {
  Errors errors;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::kError) continue;
    std::string text = finding.code;
    for (const Site& site : finding.sites) {
      EXPECT_EQ(site.source_file, "kernel.cu");
      text += " " + std::to_string(site.source_line);
    }
    errors.insert(text);
  }
  return errors;
}

std::vector<std::string> all_bugs() {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kFolder)) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  return names;
}

class PlantedBug : public testing::TestWithParam<std::string> {
 protected:
  static Trace trace(const char* file) { return read_trace(kFolder / GetParam() / file); }
};

TEST_P(PlantedBug, IsReportedAtItsLines) {
  const Report report = run(trace("bug.toml"));
  EXPECT_EQ(errors_of(report), kErrors.at(GetParam())) << to_text(report);
}

TEST_P(PlantedBug, IsFoundAsItsKindUnderEverySchedule) {
  const Trace broken = trace("bug.toml");
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    const Report report = run(broken, {.seed = seed});
    EXPECT_TRUE(meets_expectations(broken, report)) << to_text(report);
  }
}

TEST_P(PlantedBug, IsGoneAfterTheRepair) {
  const Report report = run(trace("ok.toml"), {.seeds = kSeeds});
  EXPECT_TRUE(report.clean()) << to_text(report);
}

INSTANTIATE_TEST_SUITE_P(, PlantedBug, testing::ValuesIn(all_bugs()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace gpusim
