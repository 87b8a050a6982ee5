// The checks of an mbarrier's counts: of bytes, and of arrivals that come late.
#pragma once

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/mbarrier_order.h"
#include "sim/core/machine/mbarrier.h"

namespace gpusim::check {

/// For an update, which has left the barrier as it is.
void check_byte_count(Findings& findings, const Warp& warp, const Op& op,
                      const MbarrierAction& action, const Mbarrier& barrier,
                      const MbarrierOrder& order);

/// For an arrival. If an earlier phase took a `late` one that may still be under way, this one
/// could take its place.
void check_overtaking(Findings& findings, const Warp& warp, const Op& op,
                      const MbarrierAction& action, const MbarrierOrder::Use* late);

}  // namespace gpusim::check
