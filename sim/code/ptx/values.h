// The instructions that compute an operand which PTX cannot spell.
#pragma once

#include <string>

#include "sim/code/ptx/addresses.h"
#include "sim/code/ptx/inference.h"

namespace gpusim::code {

/// Adds them for `out.statement()`, and returns the register or constant that takes the place of
/// `sum`. Throws an InputError that has no line.
std::string compute_sum(Assembly& out, Addresses& addresses, const Sum& sum, const SumType& type);

}  // namespace gpusim::code
