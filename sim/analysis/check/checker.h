// Runs launches with all the checks. docs/checks.md has their rules, and docs/checker.md the
// method.
#pragma once

#include <optional>
#include <unordered_map>

#include "sim/analysis/check/checked_launch.h"
#include "sim/analysis/check/quick/plan.h"
#include "sim/analysis/check/quick/slabs.h"

namespace gpusim::check {

/// One for each device. Other launches may run while one is paused.
class Checker {
 public:
  /// Tries the quick pass, and if that cannot show the launch to be free of errors, undoes it and
  /// takes the full one. Both give the same findings.
  LaunchResult run(const CheckedLaunch& launch);

 private:
  /// What a kernel's earlier launches needed. A wrong one costs only time.
  struct Experience {
    Plan plan;
    unsigned full_passes_to_come = 0;
  };

  std::optional<LaunchResult> run_quick_pass(const CheckedLaunch& launch);

  std::unordered_map<const Kernel*, Experience> experience_;
  std::uint64_t steps_ = 0;  // The warp instructions of all launches so far.
  Slabs slabs_;
};

}  // namespace gpusim::check
