#include "hwcheck/families/tensor_shapes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "sim/core/base/bytes.h"

namespace gpusim::hwcheck {
namespace {

using namespace ref;

bool has_reduction(Type type, Op op) {
  using enum Op;
  if (type == kU8 || type == kU16) return false;
  if (op == kInc || op == kDec) return type == kU32;
  if (op == kMin || op == kMax) return !type.is_float() || type.bits == 16;
  return type != kS64 && (op == kAdd || !type.is_float());
}

/// Spends a budget of rows on the outer dimensions, most of it on one.
std::int64_t spend_rows(Dice& dice, std::int64_t& rows) {
  const std::int64_t most = std::min<std::int64_t>(rows, dice.pick({3, 3, 9, 256}));
  const std::int64_t spent = dice.between(1, std::max<std::int64_t>(most, 1));
  rows /= spent;
  return spent;
}

/// Coordinate 0 is a multiple of this, and so is a row of the box.
int column_step(const ref::TensorMap& map) {
  if (map.packed_bits() != 0) return map.is_padded() ? 128 : 32;
  return 16 / map.type().bytes();
}

void choose_blackwell_settings(Dice& dice, const TensorUse& use, ref::TensorMap& map) {
  constexpr unsigned kSixBits = kHopperElements + 2;
  if (!use.reduction && dice.one_in(2)) {
    map.element = dice.pick({kHopperElements, kSixBits, use.stores ? kSixBits : kSixBits - 1});
    map.interleave = 0;
    map.nan_fill = false;
    if (map.is_padded() && map.swizzle != 0) map.swizzle = 128;
  }
  if (!dice.one_in(3)) return;
  const bool is_restricted = map.is_padded() || use.wide != Wide::kNo;
  map.swizzle = 128;
  map.atom = is_restricted && !(use.stores && map.element == kSixBits) ? 32 : dice.pick({32, 64});
  map.flips = map.atom == 32 && !is_restricted && !use.stores && dice.one_in(2);
}

void choose_tensor(Dice& dice, const TensorUse& use, ref::TensorMap& map) {
  const unsigned alignment = map.is_padded() ? 32 : std::max(16U, map.interleave);
  map.address = alignment * dice.below(3);
  map.dims[0] = dice.between(1, dice.pick({32, 64, 160, 600}) / map.unit_bytes());
  if (map.packed_bits() != 0) map.dims[0] = round_up(map.dims[0], map.is_padded() ? 128 : 2);
  std::int64_t bytes = map.global_bytes(map.dims[0]);
  std::int64_t rows = use.room / (bytes + 2 * alignment);
  for (unsigned dim = 1; dim < map.rank; ++dim) {
    map.dims[dim] = spend_rows(dice, rows);
    std::int64_t& stride = map.strides[dim - 1];
    stride = round_up(bytes, alignment) + alignment * dice.below(2);
    bytes = stride * map.dims[dim];
    if (!dice.one_in(10) || use.stores) continue;
    stride = alignment * dice.below(2);
    // Such a dimension takes no memory, however long it is.
    if (stride == 0 && !use.im2col)
      map.dims[dim] = dice.pick({1LL << 16, (1LL << 31) - 1, 1LL << 31});
  }
}

void choose_box(Dice& dice, const TensorUse& use, ref::TensorMap& map) {
  const unsigned widest = map.interleave != 0 ? dice.pick({16, 16, 64})
                          : map.swizzle != 0  ? map.swizzle
                                              : dice.pick({32U, 128U, 256 * map.type().bytes()});
  map.box[0] = 16 * dice.between(1, widest / 16) / map.type().bytes();
  if (map.packed_bits() != 0)
    map.box[0] = map.is_padded() ? 128 : std::min<std::int64_t>(2 * map.box[0], 256);
  std::int64_t rows = use.room / std::max<std::int64_t>(map.shared_bytes(map.box[0]), map.swizzle);
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    if (dim > 0) map.box[dim] = spend_rows(dice, rows);
    map.element_strides[dim] = dice.one_in(2) ? dice.between(1, 8) : 1;
  }
  if (use.four_rows) map.box[1] = map.element_strides[1] = 1;
}

unsigned corners_of(const TensorUse& use) { return use.wide == Wide::kNo ? use.rank - 2 : 1; }

Im2col random_im2col(Dice& dice, const TensorUse& use, const ref::TensorMap& map) {
  Im2col im2col{.channels = static_cast<unsigned>(map.box[0]),
                .pixels = static_cast<unsigned>(dice.between(1, dice.pick({8, 40, 40, 1024}))),
                .wide = use.wide};
  const int reach = use.stores ? 0 : dice.pick({2, 2, 15});
  for (unsigned spatial = 0; spatial < corners_of(use); ++spatial) {
    // The bounding box must not be empty, whichever dimension counts as W.
    const int size = std::min(map.dims[map.first_spatial() + spatial], map.dims[1 + spatial]);
    const int lower = dice.between(-reach, std::min(1, size - 1));
    im2col.lower[spatial] = lower;
    im2col.upper[spatial] = dice.between(std::max(-2, lower - size + 1), reach);
  }
  return im2col;
}

/// Mostly such that the box meets the tensor, often across one of its faces.
Coordinates random_start(Dice& dice, const TensorUse& use, const ref::TensorMap& map) {
  using Limits = std::numeric_limits<std::int32_t>;
  Coordinates start{};
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    const int step = dim == 0 && map.interleave == 0 ? column_step(map) : 1;
    const std::int64_t last = (map.dims[dim] - 1) / step;
    const std::int64_t before = use.stores ? 0 : -dice.between(1, map.box[dim] / step);
    start[dim] = step * (dice.one_in(8) ? dice.pick({last + 1, before}) : dice.between(0, last));
    if (dice.one_in(60) || start[dim] > Limits::max()) {
      start[dim] = use.stores || dice.one_in(2) ? Limits::max() / step * step : Limits::min();
    }
  }
  for (unsigned spatial = 0; map.im2col && spatial < corners_of(use); ++spatial) {
    const unsigned dim = map.first_spatial() + spatial;
    start[dim] =
        dice.between(map.im2col->lower[spatial], map.dims[dim] + map.im2col->upper[spatial] - 1);
  }
  if (use.wide != Wide::kNo && dice.one_in(6)) start[1] = map.im2col->lower[0] - dice.between(1, 3);
  return start;
}

template <class T>
std::vector<T> first(const Coordinates& values, unsigned count) {
  return {values.begin(), values.begin() + count};
}

}  // namespace

ref::TensorMap random_map(Dice& dice, const TensorUse& use) {
  std::vector<unsigned> elements;
  for (unsigned i = 0; i < kHopperElements; ++i) {
    if (!use.reduction || has_reduction(kTensorElements[i].type, *use.reduction))
      elements.push_back(i);
  }
  ref::TensorMap map{.element = dice.pick_from(elements), .rank = use.rank};
  if (map.rank >= 3) map.interleave = dice.pick({0U, 0U, 16U, 32U});
  map.swizzle = dice.pick({0U, 32U, 64U, 128U});
  map.nan_fill = dice.one_in(2) && map.type().is_float();
  if (use.wide != Wide::kNo) {
    map.interleave = 0;
    map.swizzle = std::max(map.swizzle, 64U);
  }
  if (use.on_blackwell) choose_blackwell_settings(dice, use, map);
  if (use.like != nullptr) map = *use.like;
  choose_tensor(dice, use, map);
  choose_box(dice, use, map);
  if (use.im2col) map.im2col = random_im2col(dice, use, map);
  return map;
}

TensorCopy random_copy(Dice& dice, const TensorUse& use) {
  const auto make = [&] {
    TensorCopy copy{random_map(dice, use)};
    copy.start = random_start(dice, use, copy.map);
    copy.tile = 128 * dice.below(use.room > 1024 ? 8 : 2);
    for (unsigned row = 0; use.four_rows && row < 4; ++row) {
      // PTX does not say which of two stores to one row wins.
      copy.rows.push_back(dice.until(
          [&] {
            return use.stores ? dice.between(0, copy.map.dims[1] + 3)
                              : random_start(dice, use, copy.map)[1];
          },
          [&](std::int64_t any) {
            return !use.stores || std::ranges::count(copy.rows, any) == 0;
          }));
    }
    if (use.wide != Wide::kNo) {
      copy.offsets = {dice.between(0, dice.pick({2, 31})), dice.between(0, dice.pick({2, 31}))};
      return copy;
    }
    for (unsigned spatial = 0; use.im2col && !use.stores && spatial < use.rank - 2; ++spatial) {
      copy.offsets[spatial] =
          dice.one_in(8) ? dice.pick({32, 33, 256, 257, 65535}) : dice.between(0, 2);
    }
    return copy;
  };
  return dice.until(make, [&](const TensorCopy& copy) {
    return extent_bytes(copy.map) <= use.room && tile_end(copy) <= use.room;
  });
}

std::size_t extent_bytes(const ref::TensorMap& map) {
  std::size_t bytes = map.address + round_up(map.global_bytes(map.dims[0]), 16);
  for (unsigned dim = 1; dim < map.rank; ++dim) bytes += (map.dims[dim] - 1) * map.strides[dim - 1];
  return bytes;
}

unsigned atomicity_of(const ref::TensorMap& map) {
  return map.atom == 64 ? 3 : map.flips ? 2 : map.atom / 32;
}

TensorMapSpec to_spec(const ref::TensorMap& map) {
  using enum TensorType;
  constexpr std::array kTypes{kU8,     kU16, kU32,  kI32,  kU64,     kI64,   kF16,      kF32,
                              kF32Ftz, kF64, kBf16, kTf32, kTf32Ftz, kB4x16, kB4x16P64, kB6x16P32};
  TensorMapSpec spec{
      .dtype = kTypes.at(map.element),
      .address = map.address,
      .dims = first<std::uint64_t>(map.dims, map.rank),
      .strides = first<std::uint64_t>(map.strides, map.rank - 1),
      .element_strides = first<std::uint32_t>(map.element_strides, map.rank),
      .interleave = static_cast<Interleave>(map.interleave / 16),
      .swizzle = static_cast<Swizzle>(std::bit_width(map.swizzle / 32) + atomicity_of(map)),
      .oob_fill = map.nan_fill ? OobFill::kNan : OobFill::kZero};
  if (const auto& im2col = map.im2col) {
    const unsigned corners = corners_of({.rank = map.rank, .wide = im2col->wide});
    spec.im2col = {first<std::int32_t>(im2col->lower, corners),
                   first<std::int32_t>(im2col->upper, corners), im2col->channels, im2col->pixels,
                   static_cast<Im2colWide>(im2col->wide)};
  } else {
    spec.box = first<std::uint32_t>(map.box, map.rank);
  }
  return spec;
}

}  // namespace gpusim::hwcheck
