#pragma once

#include <string>

#include "gpusim/report.h"
#include "gpusim/trace.h"

namespace gpusim {

/// What `gpusim run --html` writes. Reads the modules and their sources, to quote them.
std::string to_html(const Report& report, const Trace& trace);

}  // namespace gpusim
