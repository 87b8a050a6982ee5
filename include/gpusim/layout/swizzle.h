// Where a swizzled tile keeps its bytes in shared memory.
//
// Think of shared memory as lines of 128 bytes, each of eight 16-byte chunks. A swizzle moves a
// chunk within its line, by xoring the low bits of the line's number into the chunk's:
//
//   address 0x1A4 = line 3, chunk 2, byte 4
//     128B: chunk 2 ^ (3 & 7) = 1, so the byte is at 0x194
//      32B: chunk 2 ^ (3 & 1) = 3, so the byte is at 0x1B4
//
// The rule sees the shared address itself, not the offset within a tile. A tile gets the pattern
// that the PTX manual draws only if it starts on a multiple of swizzle_period().
#pragma once

#include <cstdint>

namespace gpusim {

/// Numbered as CUtensorMapSwizzle. A wgmma descriptor numbers them differently.
enum class Swizzle : std::uint8_t { kNone, k32B, k64B, k128B };

/// The unit that a swizzle moves.
inline constexpr std::uint32_t kSwizzleChunkBytes = 16;
inline constexpr std::uint32_t kSwizzleLineBytes = 128;

/// The width within which chunks trade places: 32, 64 or 128 bytes, and one chunk for kNone.
constexpr std::uint32_t swizzle_span(Swizzle mode) {
  return kSwizzleChunkBytes << static_cast<unsigned>(mode);
}

/// After how many bytes the pattern repeats: 256, 512 or 1024, and one line for kNone.
constexpr std::uint32_t swizzle_period(Swizzle mode) {
  return kSwizzleLineBytes << static_cast<unsigned>(mode);
}

/// Where the byte lies that would be at `address` without a swizzle. It is its own inverse.
/// `base_offset` is the field of a wgmma descriptor: the line that counts as line 0.
constexpr std::uint32_t swizzle_address(Swizzle mode, std::uint32_t address,
                                        std::uint32_t base_offset = 0) {
  const std::uint32_t line = address / kSwizzleLineBytes - base_offset;
  return address ^ (line * kSwizzleChunkBytes & (swizzle_span(mode) - 1));
}

}  // namespace gpusim
