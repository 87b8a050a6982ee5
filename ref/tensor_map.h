// A tensor map as its fields, and tensormap.replace.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ref/types.h"

namespace gpusim::ref {

struct TensorElement {
  Type type;
  bool ftz = false;
  unsigned packed_bits = 0;  ///< Of a type narrower than a byte, whose `type` means nothing.
  bool padded = false;       ///< In shared memory, sixteen elements take 16 bytes.
};

/// In the order in which tensormap.replace numbers them, which is not the driver's.
inline constexpr std::array<TensorElement, 16> kTensorElements{{{kU8},
                                                                {kU16},
                                                                {kU32},
                                                                {kS32},
                                                                {kU64},
                                                                {kS64},
                                                                {kF16},
                                                                {kF32},
                                                                {kF32, true},
                                                                {kF64},
                                                                {kBf16},
                                                                {kTf32},
                                                                {kTf32, true},
                                                                {kU8, false, 4},
                                                                {kU8, false, 4, true},
                                                                {kU8, false, 6, true}}};
inline constexpr unsigned kHopperElements = 13;

/// One number for each dimension, innermost first.
using Coordinates = std::array<std::int64_t, 5>;

enum class Wide { kNo, kW, kW128 };

struct Im2col {
  Coordinates lower{};  ///< W first.
  Coordinates upper{};
  unsigned channels = 0;
  unsigned pixels = 0;
  Wide wide = Wide::kNo;  ///< Only W then has corners.
};

struct TensorMap {
  unsigned element = 0;       ///< An index into kTensorElements.
  std::uint64_t address = 0;  ///< An offset in global memory.
  unsigned rank = 1;
  Coordinates dims{};
  Coordinates strides{};  ///< In bytes. The first is that of dimension 1.
  Coordinates box{};
  Coordinates element_strides{};
  std::optional<Im2col> im2col;
  unsigned interleave = 0;  ///< The bytes of a slice, or 0.
  unsigned swizzle = 0;     ///< The bytes of its span, or 0.
  bool nan_fill = false;
  unsigned atom = 16;  ///< The bytes that the swizzle keeps together.
  bool flips = false;  ///< In odd lines it also swaps the halves of every 16 bytes.

  Type type() const { return kTensorElements.at(element).type; }
  /// The size of what dimension 0 counts.
  unsigned unit_bytes() const { return interleave != 0 ? interleave : type().bytes(); }
  unsigned packed_bits() const { return kTensorElements.at(element).packed_bits; }
  bool is_padded() const { return kTensorElements.at(element).padded; }
  /// What so many of those units take in the tensor, and in a tile.
  std::int64_t global_bytes(std::int64_t units) const {
    return packed_bits() != 0 ? units * packed_bits() / 8 : units * unit_bytes();
  }
  std::int64_t shared_bytes(std::int64_t units) const {
    return is_padded() ? units : global_bytes(units);
  }
  /// The dimension that im2col calls W. H and D follow it.
  unsigned first_spatial() const { return interleave != 0 ? 0 : 1; }
};

enum class MapField {
  kGlobalAddress,
  kRank,
  kBoxDim,
  kGlobalDim,
  kGlobalStride,
  kElementStride,
  kElemtype,
  kInterleaveLayout,
  kSwizzleMode,
  kFillMode,
  kSwizzleAtomicity
};

struct MapEdit {
  MapField field = MapField::kRank;
  std::uint64_t value = 0;
  unsigned ordinal = 0;
};

/// Each field keeps only the bits that it has room for.
void replace(TensorMap& map, const MapEdit& edit);

}  // namespace gpusim::ref
