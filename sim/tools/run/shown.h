#pragma once

#include "gpusim/report.h"
#include "gpusim/trace.h"

namespace gpusim {

/// Turns the report on expand_code(trace) into one on `trace`: it keeps the global buffers, and
/// gets what the launches show, unless a fault stopped the run.
void restore_view_of(const Trace& trace, bool finished, Report& report);

}  // namespace gpusim
