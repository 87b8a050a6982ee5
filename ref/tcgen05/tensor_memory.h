// Tensor memory, and the instructions that move data in it: tcgen05.ld, st, cp and shift.
//
// An allocation is a memory of its own, so an address counts from its first column. Everything
// happens in program order: the waits and commits of a race-free kernel change no value.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ref/matrix.h"
#include "ref/tcgen05/shared_matrix.h"

namespace gpusim::ref::tcgen05 {

inline constexpr unsigned kLanes = 128;

struct Cell {
  unsigned lane = 0;
  unsigned column = 0;

  static Cell at(std::uint32_t address) { return {address >> 16, address & 0xFFFF}; }
};

/// A block's allocation. Throws std::out_of_range on an access that leaves it.
class TensorMemory {
 public:
  explicit TensorMemory(unsigned columns) : columns_(columns) {}

  std::uint32_t& at(Cell cell) { return columns_.at(cell.column).at(cell.lane); }
  std::uint32_t at(Cell cell) const { return columns_.at(cell.column).at(cell.lane); }
  /// Field `index` of `bits` bits, in the lane that goes on from `first`.
  std::uint32_t field(Cell first, unsigned bits, unsigned index) const;

 private:
  std::vector<std::array<std::uint32_t, kLanes>> columns_;
};

/// What a tcgen05.ld or tcgen05.st moves.
struct Transfer {
  std::string_view shape;  ///< Such as "16x64b".
  unsigned repeats = 1;    ///< 4 for ".x4".
  bool is_packed = false;  ///< pack::16b or unpack::16b.
  unsigned split = 0;      ///< immHalfSplitoff.

  unsigned registers() const;
  /// Counted from the address. If packed, it holds the register's low half, and the next its high.
  Cell cell(unsigned thread, unsigned index) const;
};

void load(const Transfer& transfer, const TensorMemory& memory, unsigned warp,
          std::uint32_t address, WarpRegisters& threads);
void store(const Transfer& transfer, TensorMemory& memory, unsigned warp, std::uint32_t address,
           WarpRegisters& threads);

/// What tcgen05.ld.red makes of the registers that one thread loaded.
struct Extreme {
  Type type;
  bool is_max = false;
  bool of_magnitudes = false;
  bool keeps_nan = false;

  std::uint32_t of(Place registers, unsigned count) const;
};

/// The modifiers of tcgen05.cp.
struct Copy {
  unsigned rows = 128;
  unsigned row_bytes = 16;
  bool pairs_neighbours = false;  ///< warpx2::01_23, rather than 02_13.
  unsigned source_bits = 8;       ///< 4 or 6 if it decompresses.

  std::vector<unsigned> lanes_of(unsigned row) const;
};

/// With cta_group::2, each of these happens in both blocks.
void copy(const Copy& how, Memory& shared, const SharedMatrix& source, TensorMemory& memory,
          std::uint32_t address);
void shift_down(TensorMemory& memory, std::uint32_t address);

}  // namespace gpusim::ref::tcgen05
