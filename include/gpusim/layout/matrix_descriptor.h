// Where wgmma finds a multiplicand in shared memory.
//
// It reads tiles of 8 lines of 16 bytes. A line runs along k (k_contig) or along m or n
// (mn_contig). Take a k_contig f16 A at 0x400, with a 128B swizzle and a stride of 1024:
//
//   A[10][9] is in line 2 of the tile that is second in m and second in k. That line would be at
//   0x400 + 1024 + 2 * 128 + 16 = 0x910, and the swizzle moves it to 0x930. A[10][9] is at 0x932.
#pragma once

#include <array>
#include <cstdint>

#include "gpusim/layout/fragment.h"
#include "gpusim/layout/swizzle.h"

namespace gpusim {

inline constexpr std::uint32_t kTileLineBytes = 16;

struct MatrixDescriptor {
  std::uint32_t start = 0;  ///< A shared address within the block.
  std::uint32_t leading_bytes = 0;
  std::uint32_t stride_bytes = 0;
  std::uint32_t base_offset = 0;  ///< See swizzle_address().
  Swizzle swizzle = Swizzle::kNone;

  friend constexpr bool operator==(const MatrixDescriptor&, const MatrixDescriptor&) = default;
};

/// From the 64 bits that wgmma takes.
constexpr MatrixDescriptor decode_matrix_descriptor(std::uint64_t bits) {
  constexpr std::array<Swizzle, 4> kModes{Swizzle::kNone, Swizzle::k128B, Swizzle::k64B,
                                          Swizzle::k32B};
  const auto bytes_at = [bits](unsigned first_bit) {
    return static_cast<std::uint32_t>(bits >> first_bit & 0x3FFF) * kTileLineBytes;
  };
  return {bytes_at(0), bytes_at(16), bytes_at(32), static_cast<std::uint32_t>(bits >> 49 & 7),
          kModes[bits >> 62]};
}

/// The 64 bits that wgmma takes. Addresses and distances must be multiples of 16.
constexpr std::uint64_t encode_matrix_descriptor(const MatrixDescriptor& matrix) {
  const auto field = [](std::uint64_t bytes) { return bytes / kTileLineBytes & 0x3FFF; };
  const std::uint64_t mode = (4 - static_cast<unsigned>(matrix.swizzle)) % 4;
  return field(matrix.start) | field(matrix.leading_bytes) << 16 |
         field(matrix.stride_bytes) << 32 | std::uint64_t{matrix.base_offset & 7} << 49 |
         mode << 62;
}

/// The shared address of a line (0 to 7) of the tile that is number `mn_tile` along m or n, and
/// number `k_tile` (0 or 1) along k.
constexpr std::uint32_t tile_line_address(const MatrixDescriptor& matrix, Contiguity contiguity,
                                          unsigned mn_tile, unsigned k_tile, unsigned line) {
  const std::uint32_t span = swizzle_span(matrix.swizzle);
  std::uint32_t tile = 0;
  if (matrix.swizzle == Swizzle::kNone) {
    tile = mn_tile * matrix.stride_bytes + k_tile * matrix.leading_bytes;
  } else if (contiguity == Contiguity::kKContig) {
    tile = mn_tile * matrix.stride_bytes + k_tile * kTileLineBytes;
  } else {
    const std::uint32_t along = mn_tile * kTileLineBytes;
    tile = along / span * matrix.leading_bytes + along % span + k_tile * matrix.stride_bytes;
  }
  return swizzle_address(matrix.swizzle, matrix.start + tile + line * span, matrix.base_offset);
}

/// The shared address of element (`mn`, `k`) of a multiplicand whose elements have `bytes` bytes.
/// Only 16-bit ones can be mn_contig.
constexpr std::uint32_t matrix_element_address(const MatrixDescriptor& matrix,
                                               Contiguity contiguity, unsigned bytes, unsigned mn,
                                               unsigned k) {
  const unsigned per_line = kTileLineBytes / bytes;
  const bool k_contig = contiguity == Contiguity::kKContig;
  return tile_line_address(matrix, contiguity, mn / kTileLines, k / per_line,
                           (k_contig ? mn : k) % kTileLines) +
         (k_contig ? k : mn) % per_line * bytes;
}

}  // namespace gpusim
