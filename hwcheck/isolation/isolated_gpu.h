// A GPU that is held by a child process. A fault spoils a driver's state for good, and only the end
// of a process stops a kernel; so either costs the child, and the next request starts another.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

/// `command` starts a program that calls serve(). `limit` is for one request, compilation included.
/// Throws GpuError if the child has no GPU.
std::unique_ptr<Gpu> open_isolated_gpu(std::vector<std::string> command,
                                       std::chrono::milliseconds limit);

/// Answers requests on standard input, until the parent leaves or one fails.
void serve(const std::function<std::unique_ptr<Gpu>()>& open_gpu);

}  // namespace gpusim::hwcheck
