// Holds the checker's quick pass to its full one.
#pragma once

#include <string>

#include "gpusim/run.h"

namespace gpusim::test {

/// The report of the full pass on the default schedule, with a profile. Fails the test unless the
/// usual way of checking gives the same report and bytes, on one host thread and on several.
Report report_of_all_passes(const Trace& trace, RunOptions options = {});

}  // namespace gpusim::test
