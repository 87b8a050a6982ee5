// Why a mutant that passes as clean may do so.
#pragma once

#include <functional>
#include <string_view>

#include "tests/analysis/mutation/evidence.h"
#include "tests/analysis/mutation/mutants.h"

namespace gpusim::test {

/// Tries whether the output is independent of what the load on a line returns to some threads.
using IgnoresLoad = std::function<bool(int line, const Threads&)>;

/// Empty if the evidence gives no reason.
std::string_view reason_for(const Mutant& mutant, const Evidence& evidence,
                            const IgnoresLoad& ignores_load);

}  // namespace gpusim::test
