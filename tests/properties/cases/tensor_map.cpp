#include "tests/properties/cases/tensor_map.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gpusim::cases {
namespace {

using ref::MapField;

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

unsigned swizzle_mode(const ref::TensorMap& map) { return std::bit_width(map.swizzle / 32); }

void choose_tensor(Dice& dice, ref::TensorMap& map, bool stored_through) {
  const unsigned alignment = std::max(16U, map.interleave);
  map.address = alignment * dice.below(3);
  map.dims[0] = dice.between(1, 160 / map.unit_bytes());
  std::int64_t bytes = map.dims[0] * map.unit_bytes();
  for (unsigned dim = 1; dim < map.rank; ++dim) {
    map.dims[dim] = dice.between(1, map.rank > 3 ? 3 : 9);
    std::int64_t& stride = map.strides[dim - 1];
    stride = round_up(bytes, alignment) + alignment * dice.below(2);
    bytes = stride * map.dims[dim];
    if (!stored_through && dice.one_in(10)) stride = alignment * dice.below(2);
  }
}

void choose_box(Dice& dice, ref::TensorMap& map) {
  const int widest = map.interleave != 0 ? 16 : map.swizzle != 0 ? map.swizzle : 128;
  map.box[0] = 16 * dice.between(1, widest / 16) / map.type().bytes();
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    if (dim > 0) map.box[dim] = dice.between(1, map.rank > 3 ? 3 : 10);
    map.element_strides[dim] = dice.pick({1, 1, 1, 1, 2, 2, 3, 8});
  }
}

ref::Im2col random_im2col(Dice& dice, const ref::TensorMap& map, bool stored_through) {
  ref::Im2col im2col{.channels = static_cast<unsigned>(map.box[0]),
                     .pixels = static_cast<unsigned>(dice.between(1, 40))};
  for (unsigned spatial = 0; spatial < map.rank - 2; ++spatial) {
    // The bounding box must not be empty, whichever dimension counts as W.
    const int size = std::min(map.dims[map.first_spatial() + spatial], map.dims[1 + spatial]);
    const int lower = dice.between(stored_through ? 0 : -2, std::min(1, size - 1));
    im2col.lower[spatial] = lower;
    im2col.upper[spatial] = dice.between(std::max(-2, lower - size + 1), stored_through ? 0 : 2);
  }
  return im2col;
}

template <class T>
std::vector<T> first(const ref::Coordinates& values, unsigned count) {
  return {values.begin(), values.begin() + count};
}

}  // namespace

ref::TensorMap random_tensor_map(Dice& dice, bool im2col, bool stored_through) {
  ref::TensorMap map;
  map.element = dice.below(ref::kTensorElements.size());
  map.rank = dice.between(im2col ? 3 : 1, 5);
  if (map.rank >= 3) map.interleave = dice.pick({0U, 0U, 16U, 32U});
  map.swizzle = dice.pick({0U, 32U, 64U, 128U});
  map.nan_fill = map.type().is_float() && dice.one_in(2);
  choose_tensor(dice, map, stored_through);
  choose_box(dice, map);
  if (im2col) map.im2col = random_im2col(dice, map, stored_through);
  return map;
}

std::size_t extent_bytes(const ref::TensorMap& map) {
  std::size_t bytes = map.address + round_up(map.dims[0] * map.unit_bytes(), 16);
  for (unsigned dim = 1; dim < map.rank; ++dim) bytes += (map.dims[dim] - 1) * map.strides[dim - 1];
  return bytes;
}

TensorMapSpec to_spec(const ref::TensorMap& map) {
  using enum TensorType;
  constexpr std::array kTypes{kU8,  kU16,    kU32, kI32,  kU64,  kI64,    kF16,
                              kF32, kF32Ftz, kF64, kBf16, kTf32, kTf32Ftz};
  TensorMapSpec spec{.dtype = kTypes.at(map.element),
                     .address = map.address,
                     .dims = first<std::uint64_t>(map.dims, map.rank),
                     .strides = first<std::uint64_t>(map.strides, map.rank - 1),
                     .element_strides = first<std::uint32_t>(map.element_strides, map.rank),
                     .interleave = static_cast<Interleave>(map.interleave / 16),
                     .swizzle = static_cast<Swizzle>(swizzle_mode(map)),
                     .oob_fill = map.nan_fill ? OobFill::kNan : OobFill::kZero};
  if (const auto& im2col = map.im2col) {
    spec.im2col = {first<std::int32_t>(im2col->lower, map.rank - 2),
                   first<std::int32_t>(im2col->upper, map.rank - 2), im2col->channels,
                   im2col->pixels};
  } else {
    spec.box = first<std::uint32_t>(map.box, map.rank);
  }
  return spec;
}

std::vector<ref::MapEdit> edits_between(Dice& dice, const ref::TensorMap& from,
                                        const ref::TensorMap& to) {
  std::vector<ref::MapEdit> edits;
  const auto edit = [&](MapField field, std::uint64_t old, std::uint64_t value,
                        std::uint64_t dropped = 0, unsigned ordinal = 0) {
    const bool was_unused = ordinal + 1 >= from.rank;
    if (old != value || was_unused)
      edits.push_back({field, value + (dice.one_in(4) ? dropped : 0), ordinal});
  };
  edit(MapField::kGlobalAddress, from.address, to.address);
  edit(MapField::kRank, from.rank - 1, to.rank - 1, 8);
  edit(MapField::kElemtype, from.element, to.element);
  edit(MapField::kInterleaveLayout, from.interleave / 16, to.interleave / 16);
  edit(MapField::kSwizzleMode, swizzle_mode(from), swizzle_mode(to));
  edit(MapField::kFillMode, from.nan_fill, to.nan_fill);
  for (unsigned dim = 0; dim < to.rank; ++dim) {
    edit(MapField::kGlobalDim, from.dims[dim], to.dims[dim], 0, dim);
    edit(MapField::kBoxDim, from.box[dim], to.box[dim], 256, dim);
    edit(MapField::kElementStride, from.element_strides[dim], to.element_strides[dim], 8, dim);
    if (dim + 1 < to.rank)
      edit(MapField::kGlobalStride, from.strides[dim], to.strides[dim], 0x100'0000'000F, dim);
  }
  std::rotate(edits.begin(), edits.begin() + dice.below(edits.size()), edits.end());
  return edits;
}

}  // namespace gpusim::cases
