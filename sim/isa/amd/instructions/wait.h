// Counting memory operations, and waiting for them.
#pragma once

#include "sim/core/machine/transfer.h"
#include "sim/isa/amd/registers.h"

namespace gpusim::amd {

/// Waits until at most `allowed_pending` operations of each of `wait_queues` are out.
void wait_for(Warp& warp, const Op& op, WaitQueues wait_queues, std::uint32_t allowed_pending);

/// Starts a copy, which may be empty, in the wait queue of `op`. It lands when a wait needs it.
void issue_counted(Warp& warp, const Op& op, Transfer transfer);
/// For any other operation that gfx9's vmcnt counts along with its copies.
void count_among_copies(Warp& warp, const Op& op);
/// Lands all copies of `wait_queues`, without the wave's learning of that.
void land_early(Warp& warp, WaitQueues wait_queues);

}  // namespace gpusim::amd
