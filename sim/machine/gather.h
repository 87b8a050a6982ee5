// Loading one word for each of 32 lanes. All arrays are 64-byte aligned.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/machine/address.h"

namespace gpusim {

inline constexpr unsigned kGatherLanes = 32;

/// `to[i]` becomes the word at `base + offsets[i]`.
using GatherWords = void(const std::byte* base, const std::uint32_t* offsets, std::uint32_t* to);
extern GatherWords* const kGatherWords;

/// Checks and loads in one go: `to[i]` becomes the word at shared address `addresses[i] + offset`.
/// Returns false, with nothing written, if any of those is misaligned or outside `shared`.
using GatherSharedWords = bool(const SharedRange& shared, const std::uint32_t* addresses,
                               std::uint32_t offset, std::uint32_t* to);
extern GatherSharedWords* const kGatherSharedWords;

}  // namespace gpusim
