// The machine stops an access that leaves shared memory, the stack or the constant bank. This finds
// the ones that stay inside, but leave the variable that their address was derived from.
#pragma once

#include <cstdint>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

void check_bounds(Findings& findings, const Warp& warp, const Op& op, AccessKind kind,
                  const Footprint& footprint);
void check_bounds(Findings& findings, const InFlight& flight);
/// For an operation that has a Traits::array.
void check_array_bounds(Findings& findings, const Warp& warp, const Op& op, const Request& request,
                        const Access& access);

}  // namespace gpusim::check
