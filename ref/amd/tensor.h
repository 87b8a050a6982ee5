// gfx1250's tensor_load_to_lds and tensor_store_from_lds, from the bits of their descriptor.
#pragma once

#include <array>
#include <cstdint>

#include "ref/amd/wave.h"

namespace gpusim::ref::amd::tensor {

/// The four groups lie one after the other. Dimension 0 is the innermost.
inline constexpr std::size_t kGroup1 = 128, kGroup2 = 384, kGroup3 = 512;
inline constexpr unsigned kDwords = 20, kMostDimensions = 5;

inline constexpr Field kCount{0, 2}, kHasWideIndices{30, 1}, kGathers{31, 1}, kLdsAddress{32, 32},
    kGlobalAddress{64, 57}, kType{126, 2};
inline constexpr Field kWorkgroupMask{kGroup1, 16}, kLogElementBytes{kGroup1 + 16, 2},
    kHasBarrier{kGroup1 + 18, 1}, kIterates{kGroup1 + 19, 1}, kPads{kGroup1 + 20, 1},
    kEarlyTimeout{kGroup1 + 21, 1}, kPadInterval{kGroup1 + 22, 3}, kPadAmount{kGroup1 + 25, 7},
    kBarrierAddress{kGroup1 + 32, 16};

using Fields = std::array<Field, kMostDimensions>;
inline constexpr Fields kTensorSize{{{kGroup1 + 48, 32},
                                     {kGroup1 + 80, 32},
                                     {kGroup2, 32},
                                     {kGroup2 + 32, 32},
                                     {kGroup3 + 48, 32}}};
inline constexpr Fields kTileSize{{{kGroup1 + 112, 16},
                                   {kGroup1 + 128, 16},
                                   {kGroup1 + 144, 16},
                                   {kGroup2 + 112, 16},
                                   {kGroup3 + 80, 16}}};
/// That of dimension 0 is always 1.
inline constexpr Fields kStride{
    {{}, {kGroup1 + 160, 48}, {kGroup1 + 208, 48}, {kGroup2 + 64, 48}, {kGroup3, 48}}};

/// Iteration has the bits of dimension 3.
inline constexpr Field kLdsIncrement = kTensorSize[3], kGlobalIncrement = kStride[3],
                       kLastRepeat = kTileSize[3];

/// A gather's list has the bits of groups 2 and 3.
constexpr Field row_index(unsigned row, bool is_wide) {
  return {kGroup2 + std::size_t{row} * (is_wide ? 32 : 16), is_wide ? 32U : 16U};
}

/// `memory` starts at the address `origin`. Each workgroup of a multicast does its own load.
void load(Memory& descriptor, Memory& memory, std::uint64_t origin, Place lds);
void store(Memory& descriptor, Memory& memory, std::uint64_t origin, Place lds);

}  // namespace gpusim::ref::amd::tensor
