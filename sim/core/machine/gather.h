// Loading one word for each of 32 lanes. All arrays are 64-byte aligned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/core/machine/kernel.h"

namespace gpusim {

inline constexpr unsigned kGatherLanes = 32;

/// `to[i]` becomes the word at `base + offsets[i]`.
using GatherWords = void(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to);
extern GatherWords* const kGatherWords;

/// A whole plain load, for a warp of 32: the row in `op.slots[0]` gets the words at the shared
/// addresses in `op.slots[1]`, plus `offset`. Leaves it to `otherwise` unless all lanes take part,
/// nobody observes, and every word is aligned and in the block's own shared memory.
using LoadSharedWords = void(Warp& warp, const Op& op, LaneMask lanes, std::uint32_t offset,
                             Handler otherwise);
extern LoadSharedWords* const kLoadSharedWords;

}  // namespace gpusim
