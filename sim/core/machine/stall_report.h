// Findings about kernels that do not finish: who waits, where, and for what.
#pragma once

#include <cstdint>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/launch.h"

namespace gpusim {

class Cluster;

/// Polling loops that back off or read the clock never repeat their state. After this many steps in
/// which nothing else happened, they are taken for a deadlock.
inline std::uint64_t idle_step_limit(const ExecutionOptions& options) {
  return options.max_steps / 16;
}

/// `unstarted` clusters of the grid have had no room to run.
Finding deadlock_finding(const std::vector<const Cluster*>& clusters, std::uint64_t unstarted = 0);
Finding step_limit_finding(const Cluster& cluster);

}  // namespace gpusim
