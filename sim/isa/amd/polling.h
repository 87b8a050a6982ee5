// Within a workgroup an atomic load or store may be an ordinary instruction. Only the loop that
// waits for a value gives the load away, and nothing gives the store away.
#pragma once

#include <vector>

#include "sim/isa/amd/program.h"

namespace gpusim::amd {

/// By instruction of the module: the loads that stand in a loop which only waits for some value,
/// and every store that could end such a loop, or one that waits for a lock.
std::vector<bool> find_flag_accesses(const Program& program);

}  // namespace gpusim::amd
