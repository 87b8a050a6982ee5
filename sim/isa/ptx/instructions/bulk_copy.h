#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/machine/transfer.h"
#include "sim/core/machine/warp.h"

namespace gpusim::ptx {

/// Issues a transfer into shared memory that delivers its bytes to the mbarrier at
/// `barrier_address` in `space`. With a mask, both go to the same offsets in each block that it
/// names.
void issue_to_shared(Warp& warp, const Op& op, unsigned lane, Transfer transfer,
                     std::uint64_t barrier_address, Space space,
                     std::optional<std::uint32_t> multicast_mask);

/// Issues `lane`'s transfer to global memory. Unless it reduces, it stands for all of `lanes` that
/// have the same operands, as when CUTLASS lets a whole warp store one tile. Returns those lanes.
LaneMask issue_to_global(Warp& warp, const Op& op, unsigned lane, LaneMask lanes,
                         Transfer transfer);

}  // namespace gpusim::ptx
