#include "ref/tensor_copy.h"

#include <cmath>
#include <vector>

namespace gpusim::ref {
namespace {

/// The positions in the tensor of the units of one row.
using Row = std::vector<Coordinates>;

Row make_row(Coordinates first, std::int64_t extent, std::int64_t step) {
  Row row;
  for (std::int64_t along = 0; along < extent; along += step) {
    row.push_back(first);
    row.back()[0] += along;
  }
  return row;
}

std::vector<Row> tiled_rows(const TensorMap& map, const Coordinates& start) {
  const bool interleaved = map.interleave != 0;
  std::vector<Row> rows{make_row(start, map.box[0], interleaved ? map.element_strides[0] : 1)};
  for (unsigned dim = 1; dim < map.rank; ++dim) {
    const std::int64_t extent = interleaved && dim == map.rank - 2 ? 1 : map.box[dim];
    const std::int64_t step = map.element_strides[dim];
    const std::vector<Row> layer = rows;
    for (std::int64_t along = step; along < extent; along += step) {
      for (Row row : layer) {
        for (Coordinates& position : row) position[dim] += along;
        rows.push_back(row);
      }
    }
  }
  return rows;
}

Coordinates wrapped_offsets(unsigned rank, const Coordinates& offsets) {
  if (rank == 3) return offsets;
  if (rank == 4) return {offsets[0] % 256, offsets[1] % 256};
  const std::int64_t packed = offsets[0] + 32 * offsets[1] + 1024 * offsets[2];
  return {packed % 32, packed / 32 % 32, packed / 1024 % 32};
}

void advance_pixel(const TensorMap& map, const Im2col& im2col, Coordinates& cursor) {
  for (unsigned spatial = 0; spatial < map.rank - 2; ++spatial) {
    const unsigned dim = map.first_spatial() + spatial;
    cursor[dim] += map.element_strides[dim];
    if (cursor[dim] < map.dims[dim] + im2col.upper[spatial]) return;
    cursor[dim] = im2col.lower[spatial];
  }
  cursor[map.rank - 1] += map.element_strides[map.rank - 1];
}

std::vector<Row> im2col_rows(const TensorCopy& copy, const Im2col& im2col) {
  const TensorMap& map = copy.map;
  const Coordinates offsets = wrapped_offsets(map.rank, copy.offsets);
  std::vector<Row> rows;
  Coordinates cursor = copy.start;
  for (unsigned pixel = 0; pixel < im2col.pixels; ++pixel) {
    Coordinates first = cursor;
    for (unsigned spatial = 0; spatial < map.rank - 2; ++spatial) {
      first[map.first_spatial() + spatial] += offsets[spatial];
    }
    rows.push_back(make_row(first, map.interleave != 0 ? 1 : im2col.channels, 1));
    advance_pixel(map, im2col, cursor);
  }
  return rows;
}

std::vector<Row> rows_of(const TensorCopy& copy) {
  return copy.map.im2col ? im2col_rows(copy, *copy.map.im2col) : tiled_rows(copy.map, copy.start);
}

std::size_t pitch(const TensorMap& map, const Row& row) {
  return map.swizzle != 0 && map.interleave == 0 ? map.swizzle : row.size() * map.unit_bytes();
}

std::size_t swizzled(const TensorMap& map, std::size_t address) {
  return map.swizzle == 0 ? address : address ^ ((address >> 3) & (map.swizzle - 16));
}

/// Nothing if the position is outside the tensor.
std::optional<std::size_t> global_offset(const TensorMap& map, const Coordinates& position) {
  std::size_t offset = map.address;
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    if (position[dim] < 0 || position[dim] >= map.dims[dim]) return std::nullopt;
    offset += position[dim] * (dim == 0 ? map.unit_bytes() : map.strides[dim - 1]);
  }
  return offset;
}

struct Element {
  std::size_t shared = 0;
  std::optional<std::size_t> global;
};

std::vector<Element> elements_of(const TensorCopy& copy) {
  const TensorMap& map = copy.map;
  std::vector<Element> elements;
  std::size_t row_start = copy.tile;
  for (const Row& row : rows_of(copy)) {
    for (std::size_t byte = 0; byte < row.size() * map.unit_bytes(); byte += map.type().bytes()) {
      std::optional<std::size_t> global = global_offset(map, row[byte / map.unit_bytes()]);
      if (global) *global += byte % map.unit_bytes();
      elements.push_back({swizzled(map, row_start + byte), global});
    }
    row_start += pitch(map, row);
  }
  return elements;
}

Word round_to_tf32(Word f32) {
  if (std::isnan(to_number(kF32, f32))) return 0x7FFFE000;
  constexpr Word kLastPlace = 1 << 13;
  const Word dropped = f32 % kLastPlace;
  const bool odd = (f32 & kLastPlace) != 0;
  const bool up = dropped > kLastPlace / 2 || (dropped == kLastPlace / 2 && odd);
  return f32 - dropped + (up ? kLastPlace : 0);
}

}  // namespace

std::size_t transaction_bytes(const TensorCopy& copy) {
  const std::vector<Row> rows = rows_of(copy);
  return rows.size() * rows[0].size() * copy.map.unit_bytes();
}

std::size_t tile_end(const TensorCopy& copy) {
  const std::vector<Row> rows = rows_of(copy);
  return copy.tile + rows.size() * pitch(copy.map, rows[0]);
}

void tensor_load(const TensorCopy& copy, Memory& global, Memory& shared) {
  const Type type = copy.map.type();
  for (const Element& element : elements_of(copy)) {
    Word value = copy.map.nan_fill ? 0x7FF7'7FF7'7FF7'7FF7 : 0;
    if (element.global) {
      value = Place{global, *element.global}.get(type);
      if (type == kTf32) value = round_to_tf32(value);
    }
    Place{shared, element.shared}.set(type, 0, value);
  }
}

void tensor_store(const TensorCopy& copy, Memory& global, Memory& shared, std::optional<Op> op) {
  // Dimension 0 is clipped in whole chunks of 16 bytes.
  TensorCopy padded = copy;
  while (padded.map.dims[0] * copy.map.unit_bytes() % 16 != 0) ++padded.map.dims[0];

  const Type type = copy.map.type() == kTf32 ? kF32 : copy.map.type();
  const Unit unit = kTensorElements.at(copy.map.element).ftz ? Unit::kFlushingCopy : Unit::kCopy;
  for (const Element& element : elements_of(padded)) {
    if (!element.global) continue;
    const Place to{global, *element.global};
    const Word operand = Place{shared, element.shared}.get(type);
    to.set(type, 0, op ? reduce({*op, type, unit}, to.get(type), operand) : operand);
  }
}

}  // namespace gpusim::ref
