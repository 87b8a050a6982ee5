// The 128 bytes of a tensor map, laid out as the driver and ptxas lay them out for Hopper.
// Blackwell's fields are where ptxas puts them. No instruction sets Map::wide, so its bits are
// gpusim's own choice.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::tensor_map {

template <class T>
using PerDim = std::array<T, kMaxRank>;
template <class T>
using PerSpatialDim = std::array<T, kMaxSpatialRank>;

/// A map as the hardware reads it. Any bytes decode, so the fields need not agree with each other:
/// check_copy() says whether they do.
struct Map {
  std::uint64_t address = 0;
  unsigned rank = 0;
  bool im2col = false;
  Im2colWide wide = Im2colWide::kNo;          ///< Of an im2col map. May be the unnamed value 3.
  std::optional<TensorType> dtype;            ///< Nothing if the bits name no type.
  Interleave interleave = Interleave::kNone;  ///< May be the unnamed value 3.
  Swizzle swizzle = Swizzle::kNone;
  bool has_stray_atoms = false;  ///< A 32B or 64B swizzle has atoms that only 128B may have.
  OobFill fill = OobFill::kZero;
  PerDim<std::int64_t> dims{};
  PerDim<std::uint64_t> strides{};  ///< strides[i] is that of dimension i + 1.
  PerDim<std::uint32_t> box{};      ///< Of an im2col map, only box[0]: the channels.
  PerDim<std::uint32_t> element_strides{};
  PerSpatialDim<std::int32_t> lower{};
  PerSpatialDim<std::int32_t> upper{};
  std::uint32_t pixels = 0;
};

Map decode(const std::byte* bytes);

/// What tensormap.replace can set.
enum class Field : std::uint8_t {
  kAddress,
  kRankMinusOne,
  kBox,
  kDim,
  kStride,
  kElementStride,
  kElementType,  ///< In PTX's numbering, which is not the driver's.
  kInterleave,
  kSwizzle,
  kBlackwellSwizzle,  ///< The same field, where it has one more bit.
  kAtomicity,
  kFill,
};

/// Sets a field, or its entry for dimension `index`. Bits that the field has no room for are lost.
void replace(std::byte* bytes, Field field, unsigned index, std::uint64_t value);

}  // namespace gpusim::tensor_map
