// Which lane holds which element on AMD GPUs: transposing loads, MFMA, WMMA and padded LDS tiles.
//
// In ds_read_b64_tr_b16 every lane fetches four elements from its own address, and then they trade:
// element 2 of lane 21 is element 21 % 4 = 1 of what lane 16 + 4 * 2 + 1 = 25 fetched.
//
// A lane's elements count from the low bits of its first register, and are packed without gaps.
// None of this has met an AMD GPU: docs/layouts.md says what it was checked against.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gpusim/layout/fragment.h"
#include "gpusim/layout/lane_source.h"

namespace gpusim {

/// gfx950's ds_read_*_tr_*, and gfx1250's ds_load_tr*, whose rules global_load_tr* share.
enum class TransposingLoad : std::uint8_t {
  kReadB64TrB16,
  kReadB64TrB8,
  kReadB64TrB4,
  kReadB96TrB6,
  kLoadTr16B128,
  kLoadTr8B64,
  kLoadTr4B64,
  kLoadTr6B96,
};

struct TransposingLoadShape {
  unsigned lanes = 0;
  unsigned elements = 0;  ///< That each lane fetches, and receives.
  unsigned bits = 0;      ///< Of each.
};

constexpr TransposingLoadShape transposing_load_shape(TransposingLoad load) {
  switch (load) {  // clang-format off
    case TransposingLoad::kReadB64TrB16: return {64, 4, 16};
    case TransposingLoad::kReadB64TrB8:  return {64, 8, 8};
    case TransposingLoad::kReadB64TrB4:  return {64, 16, 4};
    case TransposingLoad::kReadB96TrB6:  return {64, 16, 6};
    case TransposingLoad::kLoadTr16B128: return {32, 8, 16};
    case TransposingLoad::kLoadTr8B64:   return {32, 8, 8};
    case TransposingLoad::kLoadTr4B64:   return {32, 16, 4};
    case TransposingLoad::kLoadTr6B96:   return {32, 16, 6};
  }  // clang-format on
  return {};
}

/// What `lane` receives as its element `index`.
constexpr LaneSource transposing_load_source(TransposingLoad load, unsigned lane, unsigned index) {
  const unsigned offset = lane % transposing_load_shape(load).elements;
  switch (load) {
    case TransposingLoad::kReadB64TrB16:
      return {(lane & 48) + 4 * index + lane / 4 % 4, offset};
    case TransposingLoad::kReadB64TrB8:
      return {(lane & 48) + 2 * index + lane / 8 % 2, offset};
    case TransposingLoad::kReadB64TrB4:
    case TransposingLoad::kReadB96TrB6:
      return {(lane & 48) + index, offset};
    case TransposingLoad::kLoadTr16B128:
      return {(lane & 24) + index, offset};
    case TransposingLoad::kLoadTr8B64:
      return {(lane & 16) + lane / 8 % 2 * 4 + index % 4 + index / 4 * 8, offset};
    case TransposingLoad::kLoadTr4B64:
      return {lane / 16 * 8 + index % 8 + index / 8 * 16, offset};
    case TransposingLoad::kLoadTr6B96:
      return {lane / 16 * 4 + index % 4 + index / 4 * 8, offset};
  }
  return {};
}

/// A dense v_mfma of gfx942 or gfx950, or a v_wmma of gfx1250.
struct AmdProduct {
  MmaShape shape;
  unsigned bits = 0;    ///< Of the multiplicand in question: f8f6f4 lets A and B differ.
  unsigned lanes = 64;  ///< 64 for MFMA, 32 for WMMA.
  unsigned blocks = 1;  ///< How many separate products it computes: 4 in 16x16x4_4b.
  bool f8f6f4 = false;
};

struct BlockIndex {
  unsigned block = 0;
  MatrixIndex at;

  friend constexpr bool operator==(const BlockIndex&, const BlockIndex&) = default;
};

/// How many elements each lane has.
constexpr unsigned fragment_size(const AmdProduct& product, MmaOperand operand) {
  const MatrixIndex extent = matrix_extent(product.shape, operand);
  return extent.row * extent.column * product.blocks / product.lanes;
}

namespace amd_detail {

/// How many neighbours in k a lane has before the next group of lanes goes on: Triton's kWidth.
constexpr unsigned k_width(const AmdProduct& product) {
  if (product.f8f6f4) return product.bits == 8 ? 16 : 32;
  const unsigned all = fragment_size(product, MmaOperand::kA);
  return product.lanes == 32 ? std::min(all, 8U) : all;
}

}  // namespace amd_detail

/// Element `index` of `lane`'s fragment. Consecutive lanes take the rows of A, or the columns of B
/// and the accumulator. The groups that this makes go through the blocks, and then on in k or m.
constexpr BlockIndex fragment_element(const AmdProduct& product, MmaOperand operand, unsigned lane,
                                      unsigned index) {
  const unsigned side = product.shape.m;  // Which is also n.
  const unsigned line = lane % side;
  const unsigned group = lane / side;
  const unsigned groups = product.lanes / side;
  const auto along = [&](unsigned run, unsigned blocks_in_lanes) {
    return (index / run * (groups / blocks_in_lanes) + group / blocks_in_lanes) * run + index % run;
  };
  if (operand != MmaOperand::kAccumulator) {
    const MatrixIndex at{line, along(amd_detail::k_width(product), product.blocks)};
    return {group % product.blocks, operand == MmaOperand::kA ? at : at.transposed()};
  }
  const unsigned run = product.lanes == 32 ? 8 : product.bits == 64 ? 1 : 4;
  if (side == 4) return {group % product.blocks, {along(run, product.blocks), line}};
  const unsigned stacked_row = along(run, 1);
  return {stacked_row / side, {stacked_row % side, line}};
}

/// A gap of `amount` after every `interval`, in bytes or in elements alike.
struct Padding {
  std::uint32_t interval = 0;  ///< 0 for no padding.
  std::uint32_t amount = 0;

  friend constexpr bool operator==(const Padding&, const Padding&) = default;
};

/// In bytes, from the two fields of a tensor_load_to_lds descriptor.
constexpr Padding decode_padding(std::uint32_t pad_interval, std::uint32_t pad_amount) {
  return {8U << pad_interval, 4 * (pad_amount + 1)};
}

/// Where that lands which a packed tile has at `offset`. The count runs on across rows.
constexpr std::uint64_t padded_offset(Padding padding, std::uint64_t offset) {
  return padding.interval == 0 ? offset : offset + offset / padding.interval * padding.amount;
}

}  // namespace gpusim
