// How both programs end.
#pragma once

#include <functional>

namespace gpusim::cli {

enum ExitStatus : int { kClean = 0, kFailed = 1, kBadInput = 2, kUnsupported = 3 };

inline constexpr const char* kOutOfMemory =
    "error: this machine has too little memory for the trace\n";

/// Runs `command`, and turns what it throws into a message and a status.
ExitStatus reporting_errors(const std::function<ExitStatus()>& command);

}  // namespace gpusim::cli
