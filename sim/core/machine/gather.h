// Moving data between memory and the lanes of a warp, in vectors. All arrays are 64-byte aligned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/core/machine/access.h"
#include "sim/core/machine/kernel.h"

namespace gpusim {

inline constexpr unsigned kGatherLanes = 32;

/// Keeps those of `access.lanes` whose address is aligned as the lowest one's, has its high word,
/// and has a low word from `lowest` to `lowest + span`. Fills in their offsets and their pattern.
using FitLanes = void(const LaneAddresses& addresses, unsigned width, std::uint32_t lowest,
                      std::uint32_t span, const Request& request, Access& access);
extern FitLanes* const kFitLanes;

/// One register's part of each lane's bytes, in a warp of 32.
struct RowPart {
  std::uint8_t lane_bytes;
  std::uint8_t offset;
  std::uint8_t size;  ///< 1, 2 or 4.
  bool is_signed = false;
};

using LoadRow = void(const Access& access, RowPart part, std::uint32_t* row);
extern LoadRow* const kLoadRow;
/// Of lanes with one address, the lowest of the last 128 bytes' worth wins, as on the GPU.
using StoreRow = void(const Access& access, RowPart part, const std::uint32_t* row);
extern StoreRow* const kStoreRow;

/// A whole plain load, for a warp of 32: the row in `op.slots[0]` gets the words at the shared
/// addresses in `op.slots[1]`, plus `offset`. Leaves it to `otherwise` unless all lanes take part,
/// nobody observes, and every word is aligned and in the block's own shared memory.
using LoadSharedWords = void(Warp& warp, const Op& op, LaneMask lanes, std::uint32_t offset,
                             Handler otherwise);
extern LoadSharedWords* const kLoadSharedWords;

}  // namespace gpusim
