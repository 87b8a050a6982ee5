#pragma once

#include <cstdint>
#include <optional>

#include "sim/core/machine/transfer.h"
#include "sim/core/machine/warp.h"

namespace gpusim::ptx {

/// Where a transfer into shared memory goes, and which mbarrier counts its bytes.
struct Delivery {
  std::uint64_t barrier = 0;
  Space space = Space::kGeneric;  ///< Of `barrier`.
  /// The bytes and the signal go to the same offsets in each block that it names.
  std::optional<std::uint32_t> multicast_mask;
  /// The .cta_group, or 0 where there is no such thing. Within each group of so many blocks, the
  /// signal goes to the one that has the same place there as the block of `barrier`.
  unsigned group_blocks = 0;
};

void issue_to_shared(Warp& warp, const Op& op, unsigned lane, Transfer transfer,
                     const Delivery& delivery);

/// Stops the run unless the cluster has every block that the mask names.
void require_multicast_blocks(const Warp& warp, const Op& op, unsigned lane, LaneMask mask);

/// Issues `lane`'s transfer to global memory. Unless it reduces, it stands for all of `lanes` that
/// have the same operands, as when CUTLASS lets a whole warp store one tile. Returns those lanes.
LaneMask issue_to_global(Warp& warp, const Op& op, unsigned lane, LaneMask lanes,
                         Transfer transfer);

}  // namespace gpusim::ptx
