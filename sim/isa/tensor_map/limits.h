// The limits that the driver and the hardware have in common.
#pragma once

#include <cstdint>

#include "gpusim/tensor_map.h"

namespace gpusim::tensor_map {

inline constexpr unsigned kMapBytes = 128;
inline constexpr unsigned kMaxRank = 5;
/// The lowest rank of an im2col or interleaved map: channels, images and one spatial dimension.
inline constexpr unsigned kMinImageRank = 3;
inline constexpr unsigned kMaxSpatialRank = kMaxRank - 2;

/// The hardware moves nothing smaller.
inline constexpr std::uint32_t kChunkBytes = kSwizzleChunkBytes;
inline constexpr std::uint32_t kMaxBoxDim = 256;
/// All the shared memory of a multiprocessor.
inline constexpr std::uint64_t kMaxBoxBytes = 228 * 1024;

/// The alignment of a tensor's address and strides.
constexpr std::uint32_t global_alignment(Interleave interleave) {
  return interleave == Interleave::k32B ? 2 * kChunkBytes : kChunkBytes;
}

/// Which dimension is W. The others of an im2col map's bounding box follow it.
constexpr unsigned first_spatial_dim(Interleave interleave) {
  return interleave == Interleave::kNone ? 1 : 0;
}

/// The width of an im2col corner or offset: those of all spatial dimensions share 16 bits.
constexpr unsigned corner_bits(unsigned rank) { return 16 / (rank - 2); }

}  // namespace gpusim::tensor_map
