// The host's side of ROCm's device library, through which printf and assert send their text.
//
// A wave takes a packet from a free list, fills it, puts it on a ready list, interrupts the host,
// and polls the packet. Here the interrupt itself serves it.
#pragma once

#include "sim/core/machine/kernel.h"

namespace gpusim {
class GlobalMemory;
}

namespace gpusim::amd {

/// Puts the packets at kServiceMemory, unless they are there.
void offer_host_calls(GlobalMemory& memory);

/// s_sendmsg sendmsg(MSG_INTERRUPT)
void interrupt_host(Warp& warp, const Op& op, LaneMask lanes);

}  // namespace gpusim::amd
