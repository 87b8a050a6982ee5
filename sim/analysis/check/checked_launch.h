#pragma once

#include <memory>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/program/ledger.h"
#include "sim/analysis/check/values/suspect_allocations.h"
#include "sim/analysis/profile/profiler.h"
#include "sim/core/machine/launch.h"

namespace gpusim::check {

/// A launch that is to be run with checks, and what it leaves its results in.
struct CheckedLaunch {
  GlobalMemory& memory;
  const Kernel& kernel;
  const LaunchConfig& config;
  const ExecutionOptions& options;
  std::shared_ptr<Task> task;  ///< With one, it is also checked against the other tasks.

  SuspectAllocations& suspects;
  Ledger& ledger;
  Findings& findings;
  Profiler& profiler;
};

}  // namespace gpusim::check
