#pragma once

#include "sim/core/machine/kernel.h"

namespace gpusim {

/// Whether the innermost loop around `pc` has an exit that depends on a value which the loop itself
/// keeps changing. Such a loop may end even if nothing that it polls ever changes.
bool is_in_counting_loop(const Kernel& kernel, Pc pc);

}  // namespace gpusim
