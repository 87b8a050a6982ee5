// Where a tensor descriptor's fields lie.
#pragma once

#include <array>
#include <cstdint>

#include "gpusim/tensor_descriptor.h"

namespace gpusim::amd::field {

inline constexpr std::array<unsigned, 5> kGroupStarts{0, 4, 12, 16, 20};  ///< In dwords.
inline constexpr unsigned kMaxRank = 5;
inline constexpr unsigned kTensorType = 2;

struct Field {
  unsigned group = 0;
  unsigned first = 0;  ///< Its lowest bit in the group. No field touches three dwords.
  unsigned bits = 1;

  constexpr std::uint64_t largest() const { return (std::uint64_t{1} << bits) - 1; }
  constexpr unsigned dword() const { return kGroupStarts[group] + first / 32; }
  constexpr bool spans_two() const { return first % 32 + bits > 32; }

  constexpr std::uint64_t in(const DescriptorDwords& dwords) const {
    const std::uint64_t high = spans_two() ? dwords[dword() + 1] : 0;
    return (high << 32 | dwords[dword()]) >> first % 32 & largest();
  }
  /// Into bits that are still zero.
  constexpr void put(DescriptorDwords& dwords, std::uint64_t value) const {
    dwords[dword()] |= value << first % 32;
    if (spans_two()) dwords[dword() + 1] |= value << first % 32 >> 32;
  }
};

inline constexpr Field kCount{0, 0, 2};
inline constexpr Field kWideIndices{0, 30};
inline constexpr Field kGathers{0, 31};
inline constexpr Field kLdsAddress{0, 32, 32};
inline constexpr Field kGlobalAddress{0, 64, 57};
inline constexpr Field kType{0, 126, 2};

inline constexpr Field kWorkgroupMask{1, 0, 16};
inline constexpr Field kLog2ElementBytes{1, 16, 2};
inline constexpr Field kArrives{1, 18};
inline constexpr Field kIterates{1, 19};
inline constexpr Field kPads{1, 20};
inline constexpr Field kEarlyTimeout{1, 21};
inline constexpr Field kPadInterval{1, 22, 3};
inline constexpr Field kPadAmount{1, 25, 7};
inline constexpr Field kBarrierQwords{1, 32, 16};

// Innermost first. That dimension's stride is 1, and has no field.
inline constexpr std::array<Field, kMaxRank> kTensorDims{
    {{1, 48, 32}, {1, 80, 32}, {2, 0, 32}, {2, 32, 32}, {3, 48, 32}}};
inline constexpr std::array<Field, kMaxRank> kTileDims{
    {{1, 112, 16}, {1, 128, 16}, {1, 144, 16}, {2, 112, 16}, {3, 80, 16}}};
inline constexpr std::array<Field, kMaxRank - 1> kStrides{
    {{1, 160, 48}, {1, 208, 48}, {2, 64, 48}, {3, 0, 48}}};

// Iteration takes the fourth dimension's place, and a gather all of groups 2 and 3.
inline constexpr Field kLdsIncrement = kTensorDims[3];
inline constexpr Field kGlobalIncrement = kStrides[2];
inline constexpr Field kFurtherIterations = kTileDims[3];
inline constexpr unsigned kAllIndexBits = 256;
constexpr Field gather_index(unsigned row, unsigned bits) { return {2, row * bits, bits}; }

inline constexpr std::array<Field, 3> kReserved{{{0, 2, 28}, {0, 121, 5}, {3, 96, 32}}};

}  // namespace gpusim::amd::field
