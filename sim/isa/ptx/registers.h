// How PTX values lie in a warp's register file.
//
// A row is 32 words, one for each lane. A value of up to 32 bits takes one row, and the bits above
// its width mean nothing. A wider one takes consecutive rows, lowest word first. Immediates and
// special registers are rows too, so a handler never asks what kind of operand it has.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "sim/core/machine/access.h"
#include "sim/core/machine/warp.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::ptx {

/// One lane's value, from the first row of a register. T is any plain type of 1, 2, 4 or 8 bytes.
template <class T>
T read_lane(const std::uint32_t* row, unsigned lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(std::uint64_t{row[kWarpSize + lane]} << 32 | row[lane]);
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(row[lane]);
  } else if constexpr (sizeof(T) == 2) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(row[lane]));
  } else {
    return std::bit_cast<T>(static_cast<std::uint8_t>(row[lane]));
  }
}

template <class T>
void write_lane(std::uint32_t* row, unsigned lane, T value) {
  if constexpr (sizeof(T) == 8) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    row[lane] = static_cast<std::uint32_t>(bits);
    row[kWarpSize + lane] = static_cast<std::uint32_t>(bits >> 32);
  } else if constexpr (sizeof(T) == 4) {
    row[lane] = std::bit_cast<std::uint32_t>(value);
  } else if constexpr (sizeof(T) == 2) {
    row[lane] = std::bit_cast<std::uint16_t>(value);
  } else {
    row[lane] = std::bit_cast<std::uint8_t>(value);
  }
}

/// One lane's value of the operand that was bound at `index`.
template <class T>
T operand(const Warp& warp, const Op& op, unsigned index, unsigned lane) {
  return read_lane<T>(warp.row(op.slots[index]), lane);
}

/// An address operand: a base register, which is bound like any other operand, plus a constant.
struct AddressOperand {
  std::int32_t offset = 0;
  std::uint16_t index = 0;  ///< Of the base, in Op::slots.
  bool wide = false;        ///< The base has 64 bits.
  Space space = Space::kGeneric;

  LaneAddresses of(const Warp& warp, const Op& op) const {
    const std::uint32_t* low = warp.row(op.slots[index]);
    return {low, wide ? low + kWarpSize : nullptr, offset};
  }
};

}  // namespace gpusim::ptx
