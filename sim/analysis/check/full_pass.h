// Runs a launch on one thread, with a history for every word that it touches.
#pragma once

#include "sim/analysis/check/checked_launch.h"

namespace gpusim::check {

/// It then decides which races have changed a result, and may run the launch again for that, on a
/// copy of the memory.
LaunchResult run_full_pass(const CheckedLaunch& launch);

}  // namespace gpusim::check
