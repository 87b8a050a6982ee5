// Where Blackwell's tcgen05 instructions find their data in tensor memory.
//
// A block has 128 lanes of 512 columns, and each cell holds 32 bits. A warp reaches the 32 lanes of
// one quarter. Take tcgen05.ld.16x256b.x1 at lane 0, column 8:
//
//   thread 13, register 3 is lane 13 / 4 + 8 = 11, column 8 + 2 * (13 % 4) + 1 = 11
//
// The cells that these rules return count from the instruction's address. docs/blackwell.md gives
// the evidence for each.
#pragma once

#include <cstdint>
#include <optional>

namespace gpusim {

inline constexpr unsigned kTensorLanes = 128;
inline constexpr unsigned kTensorColumns = 512;
inline constexpr unsigned kQuarterLanes = 32;
inline constexpr unsigned kTensorQuarters = kTensorLanes / kQuarterLanes;

struct TensorCell {
  unsigned lane = 0;
  unsigned column = 0;

  friend constexpr bool operator==(const TensorCell&, const TensorCell&) = default;
  friend constexpr TensorCell operator+(TensorCell a, TensorCell b) {
    return {a.lane + b.lane, a.column + b.column};
  }
};

/// Some bits of a cell, from `bit` upward.
struct TensorBits {
  TensorCell cell;
  unsigned bit = 0;

  friend constexpr bool operator==(const TensorBits&, const TensorBits&) = default;
};

constexpr TensorCell decode_tensor_address(std::uint32_t address) {
  return {address >> 16, address & 0xFFFF};
}

constexpr std::uint32_t encode_tensor_address(TensorCell cell) {
  return cell.lane << 16 | cell.column;
}

/// The shapes of tcgen05.ld and tcgen05.st.
enum class TensorMove : std::uint8_t { k32x32b, k16x64b, k16x128b, k16x256b, k16x32bx2 };

constexpr unsigned tensor_move_lanes(TensorMove shape) {
  return shape == TensorMove::k32x32b ? kQuarterLanes : kQuarterLanes / 2;
}

/// How many registers each thread has for .x1.
constexpr unsigned tensor_move_registers(TensorMove shape) {
  return shape == TensorMove::k16x256b ? 4 : shape == TensorMove::k16x128b ? 2 : 1;
}

/// The cell of register `index` in thread `thread` of the warp. A `packed` register joins the low
/// halves of that cell and the next column's. `split` is the immediate of 16x32bx2.
constexpr TensorCell tensor_move_cell(TensorMove shape, unsigned thread, unsigned index,
                                      bool packed = false, unsigned split = 0) {
  const unsigned step = packed ? 2 : 1;
  switch (shape) {
    case TensorMove::k32x32b:
      return {thread, step * index};
    case TensorMove::k16x64b:
      return {thread / 4 + thread % 2 * 8, step * (2 * index + thread / 2 % 2)};
    case TensorMove::k16x128b:
      return {thread / 4 + index % 2 * 8, step * (index / 2 * 4 + thread % 4)};
    case TensorMove::k16x256b:
      return {thread / 4 + index / 2 % 2 * 8, step * (index / 4 * 8 + thread % 4 * 2 + index % 2)};
    case TensorMove::k16x32bx2:
      break;
  }
  return {thread % 16, step * index + thread / 16 * split};
}

/// The shapes of tcgen05.cp, with the quarters that share their rows.
enum class TensorCopy : std::uint8_t {
  k128x256b,
  k128x128b,
  k4x256b,
  k64x128bWarps02And13,
  k64x128bWarps01And23,
  k32x128bWarpX4,
};

constexpr unsigned tensor_copy_columns(TensorCopy shape) {
  return shape == TensorCopy::k128x256b || shape == TensorCopy::k4x256b ? 8 : 4;
}

/// The row of the source, a k_contig matrix, that goes to `lane`; if any does.
constexpr std::optional<unsigned> tensor_copy_row(TensorCopy shape, unsigned lane) {
  const unsigned quarter = lane / kQuarterLanes;
  const unsigned within = lane % kQuarterLanes;
  switch (shape) {
    case TensorCopy::k4x256b:
      return within == 0 ? std::optional<unsigned>(quarter) : std::nullopt;
    case TensorCopy::k64x128bWarps02And13:
      return quarter % 2 * kQuarterLanes + within;
    case TensorCopy::k64x128bWarps01And23:
      return quarter / 2 * kQuarterLanes + within;
    case TensorCopy::k32x128bWarpX4:
      return within;
    default:
      return lane;
  }
}

/// How one block's rows of a product lie over the four quarters.
enum class Datapath : std::uint8_t {
  kWhole,      ///< 128 rows.
  kHalf,       ///< 64 rows, in 16 lanes of each quarter.
  kTwoParts,   ///< 64 rows. The second half of the columns goes to quarters 2 and 3.
  kFourParts,  ///< 32 rows. Each quarter has a fourth of the columns.
};

/// `m` counts the rows of both blocks if the product is a `pair`'s.
constexpr Datapath datapath_of(unsigned m, bool pair, bool weight_stationary, bool sparse) {
  const unsigned rows = pair ? m / 2 : m;
  if (rows == kTensorLanes) return Datapath::kWhole;
  if (rows == kQuarterLanes) return Datapath::kFourParts;
  return weight_stationary || (pair && !sparse) ? Datapath::kTwoParts : Datapath::kHalf;
}

/// Each part computes some of the columns, and has its own copy of A and of its scales.
constexpr unsigned datapath_parts(Datapath path) {
  return path == Datapath::kFourParts ? 4 : path == Datapath::kTwoParts ? 2 : 1;
}

constexpr unsigned datapath_rows(Datapath path) {
  return path == Datapath::kHalf ? kTensorLanes / 2 : kTensorLanes / datapath_parts(path);
}

/// The lane that works on `row`, which counts within the block.
constexpr unsigned datapath_lane(Datapath path, unsigned row, unsigned part = 0) {
  return path == Datapath::kHalf ? row / 16 * kQuarterLanes + row % 16
                                 : part * datapath_rows(path) + row;
}

/// Where an element of D is, of a product with `n` columns. An f16 takes a whole cell.
constexpr TensorCell accumulator_cell(Datapath path, unsigned n, unsigned row, unsigned column) {
  const unsigned each = n / datapath_parts(path);
  return {datapath_lane(path, row, column / each), column % each};
}

/// Where element `k` of a row of A is, whose elements take `bits` bits each.
constexpr TensorBits tensor_operand_bits(Datapath path, unsigned bits, unsigned row, unsigned k,
                                         unsigned part = 0) {
  return {{datapath_lane(path, row, part), k * bits / 32}, k * bits % 32};
}

/// Where `quarter` finds the scale of a row of A, or of a column of B within its part. `byte` is
/// the descriptor's scale id plus the number of the block along k. Those from 4 on, which only
/// k = 96 has, lie `word_stride` columns further.
constexpr TensorBits scale_bits(unsigned quarter, unsigned row, unsigned byte,
                                unsigned word_stride = 4) {
  return {
      {quarter * kQuarterLanes + row % kQuarterLanes, row / kQuarterLanes + byte / 4 * word_stride},
      byte % 4 * 8};
}

/// Where the four bits of sparsity metadata are for group `group` of the row in `lane`. Rows of
/// 16- and 32-bit elements have 8 groups and share their cells; `narrow` ones have 16.
constexpr TensorBits sparse_metadata_bits(bool narrow, unsigned lane, unsigned group) {
  if (narrow) return {{lane, group / 8}, group % 8 * 4};
  return {{lane / 16 * 16 + group / 4 * 8 + lane % 8, 0}, lane / 8 % 2 * 16 + group % 4 * 4};
}

}  // namespace gpusim
