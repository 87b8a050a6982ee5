#pragma once

#include "sim/core/machine/launch.h"
#include "sim/core/machine/launch_context.h"

namespace gpusim {

/// Runs every cluster of a launch, on as many threads as the options allow.
LaunchResult run_grid(const LaunchContext& launch);

}  // namespace gpusim
