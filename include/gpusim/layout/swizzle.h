// Where a swizzled tile keeps its bytes in shared memory.
//
// Think of shared memory as lines of 128 bytes, each of eight 16-byte chunks. A swizzle moves a
// chunk within its line, by xoring the low bits of the line's number into the chunk's:
//
//   address 0x1A4 = line 3, chunk 2, byte 4
//     128B: chunk 2 ^ (3 & 7) = 1, so the byte is at 0x194
//      32B: chunk 2 ^ (3 & 1) = 3, so the byte is at 0x1B4
//
// Blackwell's tensor copies can also move atoms of two or four chunks. With atoms of 32 bytes,
// 0x1A4 is in atom 1 of line 3, and 1 ^ (3 & 3) = 2 puts it at 0x1C4.
//
// The rule sees the shared address itself, not the offset within a tile. A tile gets the pattern
// that the PTX manual draws only if it starts on a multiple of swizzle_period().
#pragma once

#include <cstdint>

namespace gpusim {

/// Numbered as CUtensorMapSwizzle. A wgmma descriptor numbers them differently.
enum class Swizzle : std::uint8_t {
  kNone,
  k32B,
  k64B,
  k128B,
  k128BAtom32B,        ///< From here on they need Blackwell.
  k128BAtom32BFlip8B,  ///< In odd lines, the halves of each chunk also trade places.
  k128BAtom64B,
};

/// The unit that Hopper's swizzles move.
inline constexpr std::uint32_t kSwizzleChunkBytes = 16;
inline constexpr std::uint32_t kSwizzleLineBytes = 128;

/// The width within which chunks trade places: 32, 64 or 128 bytes, and one chunk for kNone.
constexpr std::uint32_t swizzle_span(Swizzle mode) {
  return mode < Swizzle::k128B ? kSwizzleChunkBytes << static_cast<unsigned>(mode)
                               : kSwizzleLineBytes;
}

/// The unit that moves within a span: 16, 32 or 64 bytes.
constexpr std::uint32_t swizzle_atom(Swizzle mode) {
  return mode <= Swizzle::k128B ? kSwizzleChunkBytes : mode == Swizzle::k128BAtom64B ? 64 : 32;
}

/// After how many bytes the pattern repeats: 256, 512 or 1024, and one line for kNone.
constexpr std::uint32_t swizzle_period(Swizzle mode) {
  return swizzle_span(mode) / swizzle_atom(mode) * kSwizzleLineBytes;
}

/// Where the byte lies that would be at `address` without a swizzle. It is its own inverse.
/// `base_offset` is the field of a wgmma descriptor: the line that counts as line 0.
constexpr std::uint32_t swizzle_address(Swizzle mode, std::uint32_t address,
                                        std::uint32_t base_offset = 0) {
  const std::uint32_t line = address / kSwizzleLineBytes - base_offset;
  const std::uint32_t flip = mode == Swizzle::k128BAtom32BFlip8B ? line % 2 * 8 : 0;
  return address ^ (line * swizzle_atom(mode) & (swizzle_span(mode) - 1)) ^ flip;
}

}  // namespace gpusim
