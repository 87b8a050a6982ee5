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

/// Pixel `number` of a wide copy, counted from its first.
Row wide_row(const TensorCopy& copy, const Im2col& im2col, std::int64_t number) {
  const TensorMap& map = copy.map;
  Coordinates pixel = copy.start;
  for (; number > 0; --number) {
    pixel[1] += map.element_strides[1];
    if (pixel[1] < map.dims[1] + im2col.upper[0]) continue;
    pixel[1] = im2col.lower[0];
    ++pixel[map.rank - 1];
  }
  pixel[1] += copy.offsets[1];
  return make_row(pixel, im2col.channels, 1);
}

std::vector<Row> wide_rows(const TensorCopy& copy, const Im2col& im2col) {
  const std::int64_t pixels = im2col.wide == Wide::kW128 ? 128 : im2col.pixels;
  const std::int64_t stretch = im2col.wide == Wide::kW128 ? 32 : pixels;
  std::vector<Row> rows;
  for (std::int64_t first = 0; first < pixels; first += stretch) {
    for (std::int64_t i = 0; i < stretch + copy.offsets[0]; ++i)
      rows.push_back(wide_row(copy, im2col, first + i));
  }
  return rows;
}

std::vector<Row> rows_of(const TensorCopy& copy) {
  std::vector<Row> chosen;
  for (const std::int64_t row : copy.rows)
    chosen.push_back(make_row({copy.start[0], row}, copy.map.box[0], 1));
  if (!chosen.empty()) return chosen;
  if (copy.map.im2col && copy.map.im2col->wide != Wide::kNo)
    return wide_rows(copy, *copy.map.im2col);
  return copy.map.im2col ? im2col_rows(copy, *copy.map.im2col) : tiled_rows(copy.map, copy.start);
}

std::size_t pitch(const TensorMap& map, const Row& row) {
  return map.swizzle != 0 && map.interleave == 0 ? map.swizzle : map.shared_bytes(row.size());
}

std::size_t swizzled(const TensorMap& map, std::size_t address) {
  if (map.swizzle == 0) return address;
  const std::size_t line = address / 128;
  if (map.flips && line % 2 == 1) address ^= 8;
  return address ^ (line % (map.swizzle / map.atom) * map.atom);
}

/// Nothing if the position is outside the tensor.
std::optional<std::size_t> global_offset(const TensorMap& map, const Coordinates& position) {
  std::size_t offset = map.address;
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    if (position[dim] < 0 || position[dim] >= map.dims[dim]) return std::nullopt;
    offset += dim == 0 ? map.global_bytes(position[0]) : position[dim] * map.strides[dim - 1];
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

/// Moves the elements of a packed type, bit by bit.
void copy_packed(const TensorCopy& copy, Memory& global, Memory& shared, bool stores) {
  const TensorMap& map = copy.map;
  const unsigned bits = map.packed_bits();
  const auto get = [](const Memory& memory, std::size_t bit) {
    return memory.at(bit / 8) >> bit % 8 & 1;
  };
  const auto set = [](Memory& memory, std::size_t bit, unsigned value) {
    memory.at(bit / 8) = (memory.at(bit / 8) & ~(1U << bit % 8)) | value << bit % 8;
  };
  std::size_t row_start = copy.tile;
  for (const Row& row : rows_of(copy)) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::optional<std::size_t> byte = global_offset(map, row[i]);
      const std::size_t in_row = !map.is_padded() ? i * bits
                                 : stores         ? i * 8
                                                  : i / 16 * 128 + i % 16 * bits;
      for (unsigned bit = 0; bit < bits; ++bit) {
        const std::size_t in_tile =
            8 * swizzled(map, row_start + (in_row + bit) / 8) + (in_row + bit) % 8;
        const std::size_t in_tensor = 8 * byte.value_or(0) + i * bits % 8 + bit;
        if (!stores) set(shared, in_tile, byte ? get(global, in_tensor) : 0);
        if (stores && byte) set(global, in_tensor, get(shared, in_tile));
      }
    }
    row_start += pitch(map, row);
  }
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
  return rows.size() * copy.map.global_bytes(rows[0].size());
}

std::size_t tile_end(const TensorCopy& copy) {
  const std::vector<Row> rows = rows_of(copy);
  return copy.tile + rows.size() * pitch(copy.map, rows[0]);
}

unsigned signalled_block(unsigned cta_group, unsigned receiver, unsigned named) {
  return cta_group == 2 ? (receiver & ~1U) | (named & 1) : receiver;
}

void tensor_load(const TensorCopy& copy, Memory& global, Memory& shared) {
  if (copy.map.packed_bits() != 0) return copy_packed(copy, global, shared, false);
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
  while (copy.map.global_bytes(2 * padded.map.dims[0]) % 32 != 0) ++padded.map.dims[0];
  if (copy.map.packed_bits() != 0) return copy_packed(padded, global, shared, true);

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
