#pragma once

#include <filesystem>

#include "gpusim/run.h"
#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

enum class Recording { kOff, kOn };

/// Runs a trace on the simulator and, unless that finds an error, on `gpu`, and compares the two.
/// Recording writes the GPU's results to the .npy files that the trace's `expect` keys name.
TestResult check_trace(const std::filesystem::path& file, Gpu& gpu, Recording recording);

}  // namespace gpusim::hwcheck
