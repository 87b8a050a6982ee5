// Explains an access that meets an earlier tcgen05 operation which may not be over.
#pragma once

#include "sim/analysis/check/explain/conflict.h"

namespace gpusim::check {

void report_tensor_conflict(Findings& findings, const Probe& probe, const Conflict& conflict);

}  // namespace gpusim::check
