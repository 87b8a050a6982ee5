#pragma once

#include <functional>
#include <string_view>

#include "gpusim/finding.h"

namespace gpusim {

/// Where the program is in its own code, as it calls one of gpusim's libraries. Taking this is
/// quick. Asking the result runs addr2line, and finds a line if the program has debug information.
///
/// `kernel` is the one that is being launched, whose host function is not the place that is meant.
/// `instruction` is for a signal handler, and is where the signal came.
std::function<Site()> host_call_here(std::string_view kernel = {},
                                     const void* instruction = nullptr);

/// "main.cu:12", or without debug information "main+0x4f2".
std::string place_of_call(const Site& call);

}  // namespace gpusim
