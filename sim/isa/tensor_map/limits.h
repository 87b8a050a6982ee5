// The limits that the driver and the hardware have in common.
#pragma once

#include <cstdint>
#include <string_view>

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

inline constexpr unsigned kFirstBlackwell = 100;
/// A target whose driver accepts every map that any does.
inline constexpr std::string_view kMostLenientArch = "sm_100a";
/// The elements in a row of a box whose type is padded.
inline constexpr std::uint32_t kPaddedRow = 128;
inline constexpr std::uint32_t kPaddedAlignment = 2 * kChunkBytes;
/// The pixels of an .im2col::w::128 copy, and after how many of them comes each halo.
inline constexpr std::uint32_t kW128Pixels = 128;
inline constexpr std::uint32_t kW128Stretch = 32;

/// The alignment of a tensor's address and strides.
constexpr std::uint32_t global_alignment(Interleave interleave) {
  return interleave == Interleave::k32B ? 2 * kChunkBytes : kChunkBytes;
}

/// Which dimension is W. The others of an im2col map's bounding box follow it.
constexpr unsigned first_spatial_dim(Interleave interleave) {
  return interleave == Interleave::kNone ? 1 : 0;
}

/// How many dimensions an im2col map's bounding box has corners in.
constexpr unsigned corner_count(unsigned rank, Im2colWide wide) {
  return wide == Im2colWide::kNo ? rank - 2 : 1;
}

/// The width of an im2col corner or offset: all of them share 16 bits.
constexpr unsigned corner_bits(unsigned corners) { return 16 / corners; }

}  // namespace gpusim::tensor_map
