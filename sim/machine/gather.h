#pragma once

#include <cstddef>
#include <cstdint>

namespace gpusim {

/// The lanes that kGatherWords serves in one call.
inline constexpr unsigned kGatherLanes = 32;

/// `to[i]` becomes the 32-bit word at `base + offsets[i]`. Both arrays are 64-byte aligned.
extern void (*const kGatherWords)(const std::byte* base, const std::uint32_t* offsets,
                                  std::uint32_t* to);

}  // namespace gpusim
