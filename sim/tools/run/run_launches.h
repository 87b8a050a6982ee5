#pragma once

#include <span>

#include "sim/runtime/device/launches.h"
#include "sim/tools/run/modules.h"

namespace gpusim {

/// Runs the trace's launches in the order that it states. False if a fault has stopped one.
bool run_launches(const Trace& trace, std::span<const PreparedLaunch> prepared, Device& device,
                  Launches& launches);

}  // namespace gpusim
