// Why a mutant that passes as clean may do so.
#pragma once

#include <string_view>

#include "tests/analysis/mutation/evidence.h"
#include "tests/analysis/mutation/mutants.h"

namespace gpusim::test {

/// Empty if the evidence gives no reason.
std::string_view reason_for(const Mutant& mutant, const Evidence& evidence);

}  // namespace gpusim::test
