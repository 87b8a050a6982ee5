// The machine stops an access that leaves the block's shared memory. This finds the ones that stay
// inside it, but leave the variable that their address was derived from.
#pragma once

#include <cstdint>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

void check_bounds(Findings& findings, const Warp& warp, const Op& op, AccessKind kind,
                  const Footprint& footprint);
void check_bounds(Findings& findings, const InFlight& flight);

}  // namespace gpusim::check
