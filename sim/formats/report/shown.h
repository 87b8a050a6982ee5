// The registers and buffers that a launch's `show` names, as tables.
#pragma once

#include <span>
#include <string>

#include "gpusim/report.h"

namespace gpusim {

/// Each table ends with an empty line. Long ones are cut short.
std::string describe_shown(std::span<const Shown> shown);

}  // namespace gpusim
