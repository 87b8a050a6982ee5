// The instructions that compute an operand which PTX cannot spell.
#pragma once

#include <string>

#include "sim/formats/snippet/ptx/addresses.h"
#include "sim/formats/snippet/ptx/inference.h"

namespace gpusim::snippet {

/// Adds them for `out.statement()`, and returns the register or constant that takes the place of
/// `sum`. Throws an InputError that has no line.
std::string compute_sum(Assembly& out, Addresses& addresses, const ptx::Sum& sum,
                        const SumType& type);

}  // namespace gpusim::snippet
