// `--seeds` for a whole program, which runs once for each.
#pragma once

#include <cstdint>
#include <functional>

#include "sim/runtime/session/child.h"
#include "sim/runtime/session/tally.h"

namespace gpusim::exec {

/// Runs the program to its end, and adds what it finds to the tally.
using RunProgram = std::function<Child::Ending(std::uint64_t seed, const Child::Streams& streams)>;

/// Stops at the first run that fails, and adds a finding if only the program's own status says so
/// and another seed passes. Shows the output of the first run, and of that one.
Child::Ending try_seeds(const RunOptions& options, Tally& tally, const RunProgram& run);

}  // namespace gpusim::exec
