// gfx1250's barriers in LDS. One is 64 bits that ordinary stores set up and ordinary loads poll.
#pragma once

#include "sim/isa/amd/registers.h"

namespace gpusim::amd {

/// One arrival, behind all of the wave's copies in `wait_queue`. Whoever sees it knows them to be
/// over.
void arrive_behind(Warp& warp, const Op& op, std::uint32_t barrier, WaitQueues wait_queue);

}  // namespace gpusim::amd
