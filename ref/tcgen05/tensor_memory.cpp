#include "ref/tcgen05/tensor_memory.h"

#include <cmath>
#include <optional>

namespace gpusim::ref::tcgen05 {
namespace {

/// A warp reaches its own 32 lanes, whichever quarter the address names.
Cell cell_in_warp(const Transfer& transfer, unsigned warp, std::uint32_t address, unsigned thread,
                  unsigned index) {
  const Cell first = Cell::at(address);
  const Cell offset = transfer.cell(thread, index);
  return {warp % 4 * kWarpSize + first.lane % kWarpSize + offset.lane,
          first.column + offset.column};
}

bool is_below(Type type, std::uint32_t x, std::uint32_t y) {
  const double first = to_number(type, x);
  const double second = to_number(type, y);
  return first == second ? std::signbit(first) && !std::signbit(second) : first < second;
}

}  // namespace

std::uint32_t TensorMemory::field(Cell first, unsigned bits, unsigned index) const {
  const std::uint64_t word = at({first.lane, first.column + index * bits / 32});
  return word >> index * bits % 32 & ((std::uint64_t{1} << bits) - 1);
}

unsigned Transfer::registers() const {
  return repeats * (shape == "16x256b" ? 4 : shape == "16x128b" ? 2 : 1);
}

Cell Transfer::cell(unsigned thread, unsigned index) const {
  const unsigned step = is_packed ? 2 : 1;
  const unsigned quad = thread / 4;
  if (shape == "32x32b") return {thread, step * index};
  if (shape == "16x32bx2") return {thread % 16, step * index + thread / 16 * split};
  if (shape == "16x64b") return {quad + thread % 2 * 8, step * (2 * index + thread / 2 % 2)};
  if (shape == "16x128b") return {quad + index % 2 * 8, step * (index / 2 * 4 + thread % 4)};
  return {quad + index / 2 % 2 * 8, step * (index / 4 * 8 + thread % 4 * 2 + index % 2)};
}

void load(const Transfer& transfer, const TensorMemory& memory, unsigned warp,
          std::uint32_t address, WarpRegisters& threads) {
  for (unsigned thread = 0; thread < kWarpSize; ++thread) {
    for (unsigned index = 0; index < transfer.registers(); ++index) {
      const Cell cell = cell_in_warp(transfer, warp, address, thread, index);
      std::uint32_t word = memory.at(cell);
      if (transfer.is_packed)
        word = (word & 0xFFFF) | memory.at({cell.lane, cell.column + 1}) << 16;
      Place{threads[thread]}.set(kB32, index, word);
    }
  }
}

void store(const Transfer& transfer, TensorMemory& memory, unsigned warp, std::uint32_t address,
           WarpRegisters& threads) {
  for (unsigned thread = 0; thread < kWarpSize; ++thread) {
    for (unsigned index = 0; index < transfer.registers(); ++index) {
      const Cell cell = cell_in_warp(transfer, warp, address, thread, index);
      const std::uint32_t word = Place{threads[thread]}.get(kB32, index);
      memory.at(cell) = transfer.is_packed ? word & 0xFFFF : word;
      if (transfer.is_packed) memory.at({cell.lane, cell.column + 1}) = word >> 16;
    }
  }
}

std::uint32_t Extreme::of(Place registers, unsigned count) const {
  constexpr std::uint32_t kNan = 0x7FFFFFFF;
  std::optional<std::uint32_t> best;
  for (unsigned index = 0; index < count; ++index) {
    std::uint32_t value = registers.get(kB32, index);
    if (of_magnitudes) value &= ~type.sign_bit();
    if (std::isnan(to_number(type, value))) {
      if (keeps_nan) return kNan;
    } else if (!best || (is_max ? is_below(type, *best, value) : is_below(type, value, *best))) {
      best = value;
    }
  }
  return best.value_or(kNan);
}

std::vector<unsigned> Copy::lanes_of(unsigned row) const {
  if (rows == 4) return {32 * row};
  if (rows == 32) return {row, row + 32, row + 64, row + 96};
  if (rows == 128) return {row};
  if (!pairs_neighbours) return {row, row + 64};
  const unsigned lane = row / 32 * 64 + row % 32;
  return {lane, lane + 32};
}

void copy(const Copy& how, Memory& shared, const SharedMatrix& source, TensorMemory& memory,
          std::uint32_t address) {
  const Packing packing{how.source_bits, 8};
  for (unsigned row = 0; row < how.rows; ++row) {
    for (unsigned column = 0; column < how.row_bytes / 4; ++column) {
      std::uint32_t word = 0;
      for (unsigned byte = 0; byte < 4; ++byte) {
        word |= source.element(shared, packing, row, 4 * column + byte)
                << (8 * byte + packing.first_bit_in_slot());
      }
      for (const unsigned lane : how.lanes_of(row))
        memory.at({lane, Cell::at(address).column + column}) = word;
    }
  }
}

void shift_down(TensorMemory& memory, std::uint32_t address) {
  const unsigned first = Cell::at(address).column;
  for (unsigned column = first; column < first + 8; ++column) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      if (lane % 32 != 31) memory.at({lane, column}) = memory.at({lane + 1, column});
    }
  }
}

}  // namespace gpusim::ref::tcgen05
