// Moving tiles between registers, shared memory and the tensor core.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "gpusim/layout/matrix_descriptor.h"
#include "sim/core/machine/access.h"
#include "sim/isa/ptx/target.h"
#include "sim/isa/tensor_core/product.h"

namespace gpusim::ptx {

using tensor_core::Row;

/// Some consecutive entries of Op::slots.
struct Registers {
  std::uint8_t first = 0;
  std::uint8_t count = 0;
  std::uint8_t rows_each = 1;  ///< 2 for f64.

  Registers() = default;
  Registers(unsigned first_slot, unsigned slots, unsigned bits = 32)
      : first(first_slot), count(slots), rows_each(bits / 32) {}

  void read(const Warp& warp, const Op& op, Row* rows) const {
    for (const Slot slot : std::span(op.slots + first, count)) {
      std::memcpy(rows++, warp.row(slot), sizeof(Row));
      if (rows_each == 2) std::memcpy(rows++, warp.row(slot + kWarpSize), sizeof(Row));
    }
  }

  void write(Warp& warp, const Op& op, const Row* rows) const {
    for (const Slot slot : std::span(op.slots + first, count)) {
      std::memcpy(warp.row(slot), rows++, sizeof(Row));
      if (rows_each == 2) std::memcpy(warp.row(slot + kWarpSize), rows++, sizeof(Row));
    }
  }
};

/// The line that `lane` gives the address of, among tiles that lie one after the other.
inline std::byte* tile_line(Row* tiles, unsigned lane) {
  return reinterpret_cast<std::byte*>(tiles) + lane * kTileLineBytes;
}

inline void read_tile_lines(const Access& access, Row* tiles) {
  const std::byte* const base = access.base.host;
  if (access.lanes == kFullWarp) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      std::memcpy(tile_line(tiles, lane), base + access.offsets[lane], kTileLineBytes);
    }
    return;
  }
  for (const unsigned lane : EachLane(access.lanes)) {
    std::memcpy(tile_line(tiles, lane), base + access.offsets[lane], kTileLineBytes);
  }
}

/// A perfect shuffle, which rotates the bits of each index left by one.
template <class Element, std::size_t kCount>
constexpr std::array<Element, kCount> shuffled(const std::array<Element, kCount>& from) {
  std::array<Element, kCount> to{};
  for (std::size_t i = 0; i < kCount / 2; ++i) {
    to[2 * i] = from[i];
    to[2 * i + 1] = from[kCount / 2 + i];
  }
  return to;
}

/// Of a tile of 16-bit elements.
constexpr void transpose(Row& tile) {
  using Elements = std::array<std::uint16_t, 2 * kWarpSize>;
  tile = std::bit_cast<Row>(shuffled(shuffled(shuffled(std::bit_cast<Elements>(tile)))));
}

}  // namespace gpusim::ptx
