#include "sim/isa/tensor_map/geometry.h"

#include <algorithm>

#include "gpusim/layout/tensor_box.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/tensor_map/element.h"

namespace gpusim::tensor_map {
namespace {

bool is_interleaved(const Map& map) { return map.interleave != Interleave::kNone; }

/// What dimension 0 counts: elements, or the channel slices of an interleaved tensor. Its size is
/// that in the tile.
std::uint32_t unit_bits(const Map& map) {
  return is_interleaved(map) ? 8 * global_alignment(map.interleave)
                             : element_of(*map.dtype).shared_bits();
}

/// At how many positions a tiled box samples dimension `dim`.
std::uint32_t steps(const Map& map, unsigned dim) {
  if (is_interleaved(map) && dim == map.rank - 2) return 1;
  if (!is_interleaved(map) && dim == 0) return map.box[0];
  return (map.box[dim] + map.element_strides[dim] - 1) / map.element_strides[dim];
}

/// A row is what the box takes from dimension 0 at one position in all the others.
std::uint32_t units_per_row(const Map& map) {
  return map.im2col && is_interleaved(map) ? 1 : steps(map, 0);
}

std::uint64_t row_count(const Map& map, const Copy& copy) {
  if (copy.mode == Mode::kFourRows) return copy.coordinate_count() - 1;
  if (copy.mode == Mode::kIm2colW) return map.pixels + copy.halo();
  if (copy.mode == Mode::kIm2colW128)
    return kW128Pixels + std::uint64_t{kW128Pixels} / kW128Stretch * copy.halo();
  if (map.im2col) return map.pixels;
  std::uint64_t rows = 1;
  for (unsigned dim = 1; dim < map.rank; ++dim) rows *= steps(map, dim);
  return rows;
}

std::uint32_t row_pitch(const Map& map) {
  const std::uint32_t bytes = units_per_row(map) * unit_bits(map) / 8;
  return is_interleaved(map) ? bytes : box_row_pitch(map.swizzle, bytes);
}

/// Lays rows into the tile, one after the other.
class TileBuilder {
 public:
  TileBuilder(const Map& map, bool stores, std::uint32_t tile, std::vector<Run>& runs)
      : map_(map),
        runs_(runs),
        tile_(tile),
        unit_bits_(unit_bits(map)),
        packed_bytes_(element_of(*map.dtype).is_padded
                          ? element_of(*map.dtype).global_bytes(kChunkBytes)
                          : 0),
        units_(units_per_row(map)),
        pitch_(row_pitch(map)),
        stores_(stores) {}

  void add_row(const TensorPoint& start) {
    std::uint64_t origin = map_.address;
    bool inside = true;
    for (unsigned dim = 1; dim < map_.rank; ++dim) {
      inside &= start[dim] >= 0 && start[dim] < map_.dims[dim];
      origin += start[dim] * map_.strides[dim - 1];
    }
    const std::int64_t width = inside ? map_.dims[0] : 0;
    if (packed_bytes_ != 0) {
      add_padded_row(origin, width, start[0]);
    } else if (is_interleaved(map_) && map_.element_strides[0] > 1) {
      for (std::uint32_t i = 0; i < units_; ++i) {
        add_units(row_offset_ + bytes_of(i), origin, width, start[0] + i * map_.element_strides[0],
                  1);
      }
    } else {
      add_units(row_offset_, origin, width, start[0], units_);
    }
    row_offset_ += pitch_;
  }

 private:
  std::uint32_t bytes_of(std::uint32_t units) const { return units * unit_bits_ / 8; }

  /// Each sixteen elements lie wholly inside the tensor or outside it, and get a chunk.
  void add_padded_row(std::uint64_t origin, std::int64_t width, std::int64_t first) {
    for (std::uint32_t done = 0; done < units_; done += kChunkBytes) {
      const std::int64_t at = first + done;
      const bool outside = at < 0 || at >= width;
      if (outside && stores_) continue;
      runs_.push_back({.global = origin + at / kChunkBytes * packed_bytes_,
                       .offset = swizzle_address(map_.swizzle, tile_ + row_offset_ + done) - tile_,
                       .bytes = packed_bytes_,
                       .fill = outside});
    }
  }

  /// Units `first` to `first + count` of a line of the tensor, which has `width` from `origin` on.
  void add_units(std::uint32_t offset, std::uint64_t origin, std::int64_t width, std::int64_t first,
                 std::uint32_t count) {
    const std::uint32_t before = bytes_of(std::clamp<std::int64_t>(-first, 0, count));
    const std::uint32_t end = bytes_of(std::clamp<std::int64_t>(width - first, 0, count));
    const std::uint64_t global = origin + first * unit_bits_ / 8 + before;
    if (stores_) {
      add({global, offset, static_cast<std::uint32_t>(round_up(end, kChunkBytes))});
      return;
    }
    add({.offset = offset, .bytes = before, .fill = true});
    add({global, offset + before, end - before});
    add({.offset = offset + end, .bytes = bytes_of(count) - end, .fill = true});
  }

  void add(const Run& run) {
    if (run.bytes == 0) return;
    if (map_.swizzle != Swizzle::kNone) return add_swizzled(run);
    if (!runs_.empty() && continues(runs_.back(), run)) {
      runs_.back().bytes += run.bytes;
    } else {
      runs_.push_back(run);
    }
  }

  static bool continues(const Run& run, const Run& next) {
    return next.offset == run.offset + run.bytes && next.fill == run.fill &&
           (run.fill || next.global == run.global + run.bytes);
  }

  /// A whole span stays where it is, twisted. Anything less moves chunk by chunk, and where the
  /// halves of a chunk may trade places, half by half.
  void add_swizzled(Run rest) {
    const std::uint32_t span = swizzle_span(map_.swizzle);
    const bool flips = map_.swizzle == Swizzle::k128BAtom32BFlip8B;
    const std::uint32_t grain = flips ? kChunkBytes / 2 : kChunkBytes;
    while (rest.bytes != 0) {
      Run run = rest;
      const std::uint32_t moved = swizzle_address(map_.swizzle, tile_ + rest.offset) - tile_;
      if ((rest.offset & (span - 1)) == 0 && rest.bytes >= span && moved % kChunkBytes == 0) {
        run.bytes = span;
        run.twist = moved - rest.offset;
      } else {
        run.bytes = std::min(rest.bytes, grain - (rest.offset & (grain - 1)));
        run.offset = moved;
      }
      runs_.push_back(run);
      rest.global += run.bytes;
      rest.offset += run.bytes;
      rest.bytes -= run.bytes;
    }
  }

  const Map& map_;
  std::vector<Run>& runs_;
  std::uint32_t tile_;
  std::uint32_t unit_bits_;
  std::uint32_t packed_bytes_;  // What a chunk of a padded type takes in the tensor; else 0.
  std::uint32_t units_;
  std::uint32_t pitch_;
  bool stores_;
  std::uint32_t row_offset_ = 0;
};

/// A walk that stays at the instruction's coordinates.
BoxWalk still_walk(const Map& map, const Copy& copy) {
  TensorPoint start;
  TensorPoint strides;
  std::copy(copy.coordinates.begin(), copy.coordinates.end(), start.begin());
  std::copy(map.element_strides.begin(), map.element_strides.end(), strides.begin());
  return {map.rank, start, strides};
}

BoxWalk tiled_walk(const Map& map, const Copy& copy) {
  BoxWalk walk = still_walk(map, copy);
  for (unsigned dim = 1; dim < map.rank; ++dim) {
    walk.tile(dim, steps(map, dim) * map.element_strides[dim]);
  }
  return walk;
}

/// The im2col offset in spatial dimension `i`. ptxas packs all of them into 16 bits, so that one
/// which is too large wraps, and at rank 5 also carries into the next.
std::uint32_t filter_offset(const Copy& copy, unsigned i) {
  const unsigned bits = corner_bits(corner_count(copy.rank, Im2colWide::kNo));
  std::uint32_t offset = copy.offsets[i];
  if (copy.rank == kMaxRank) {
    std::uint32_t packed = 0;
    for (unsigned j = 0; j <= i; ++j) packed += std::uint32_t{copy.offsets[j]} << j * bits;
    offset = packed >> i * bits;
  }
  return offset & ((1U << bits) - 1);
}

BoxWalk im2col_walk(const Map& map, const Copy& copy) {
  BoxWalk walk = still_walk(map, copy);
  for (unsigned i = 0; i + 2 < map.rank; ++i) {
    const unsigned dim = first_spatial_dim(map.interleave) + i;
    walk.slide(dim, map.dims[dim], map.lower[i], map.upper[i], filter_offset(copy, i));
  }
  return walk;
}

/// H and D stay, so after the last pixel of the bounding box comes the next image.
BoxWalk wide_walk(const Map& map, const Copy& copy) {
  TensorPoint start;
  std::copy(copy.coordinates.begin(), copy.coordinates.end(), start.begin());
  BoxWalk walk(map.rank, start, {1, map.element_strides[1], 1, 1, 1});
  walk.slide(1, map.dims[1], map.lower[0], map.upper[0], copy.w_offset());
  return walk;
}

void add_rows(TileBuilder& builder, BoxWalk& walk, std::uint64_t rows) {
  for (; rows != 0; --rows) {
    builder.add_row(walk.position());
    walk.advance();
  }
}

}  // namespace

std::uint64_t tile_bytes(const Map& map, const Copy& copy) {
  return row_count(map, copy) * row_pitch(map);
}

void plan_copy(const Map& map, const Copy& copy, std::uint32_t tile, std::vector<Run>& runs) {
  TileBuilder builder(map, copy.stores, tile, runs);
  if (copy.mode == Mode::kFourRows) {
    for (unsigned row = 1; row < copy.coordinate_count(); ++row)
      builder.add_row({copy.coordinates[0], copy.coordinates[row]});
    return;
  }
  BoxWalk walk = copy.is_wide() ? wide_walk(map, copy)
                 : map.im2col   ? im2col_walk(map, copy)
                                : tiled_walk(map, copy);
  if (copy.mode != Mode::kIm2colW128) return add_rows(builder, walk, row_count(map, copy));
  // A halo repeats the first pixels of the next stretch.
  for (std::uint32_t done = 0; done < kW128Pixels; done += kW128Stretch) {
    add_rows(builder, walk, kW128Stretch);
    BoxWalk ahead = walk;
    add_rows(builder, ahead, copy.halo());
  }
}

}  // namespace gpusim::tensor_map
