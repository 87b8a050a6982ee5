// Compilers begin a loop of compare-and-swaps with a plain load, whose value is only a guess.
#pragma once

#include "sim/core/machine/kernel.h"

namespace gpusim::amd {

/// Fills in Traits::seeds_compare_and_swap.
void find_compare_and_swap_seeds(Kernel& kernel);

}  // namespace gpusim::amd
