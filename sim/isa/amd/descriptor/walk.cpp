#include "sim/isa/amd/descriptor/walk.h"

#include <algorithm>

#include "sim/isa/amd/descriptor/fields.h"

namespace gpusim::amd {
namespace {

using Point = std::array<std::uint64_t, field::kMaxRank>;

/// The coordinates of the element at `offset`.
Point point_at(const TensorDescriptor& descriptor, std::uint64_t offset) {
  Point point{};
  for (std::size_t dim = 0; dim < descriptor.global_stride.size(); ++dim) {
    const std::uint64_t stride = descriptor.global_stride[dim];
    point[dim] = stride == 0 ? 0 : offset / stride;
    offset -= point[dim] * stride;
  }
  return point;
}

TileRow row_at(const TensorDescriptor& descriptor, const Point& origin, const Point& in_tile) {
  const std::size_t last = descriptor.shared_size.size() - 1;
  const std::uint64_t width = descriptor.global_size[last];
  TileRow row{
      .global = origin[last],
      .inside = std::min(descriptor.shared_size[last], width - std::min(width, origin[last]))};
  for (std::size_t dim = 0; dim < last; ++dim) {
    const std::uint64_t at =
        descriptor.gather ? descriptor.gather->indices[in_tile[dim]] : origin[dim] + in_tile[dim];
    row.global += at * descriptor.global_stride[dim];
    if (descriptor.shared_size[dim] != 0 && at >= descriptor.global_size[dim]) row.inside = 0;
  }
  return row;
}

/// False after the last row.
bool advance(const TensorDescriptor& descriptor, Point& in_tile) {
  for (std::size_t dim = descriptor.shared_size.size() - 1; dim-- > 0;) {
    if (++in_tile[dim] < descriptor.shared_size[dim]) return true;
    in_tile[dim] = 0;
  }
  return false;
}

}  // namespace

void walk_rows(const TensorDescriptor& descriptor, const std::function<bool(TileRow)>& visit) {
  const std::uint64_t width = descriptor.shared_size.back();
  if (!descriptor.active || width == 0 || (descriptor.gather && descriptor.gather->indices.empty()))
    return;
  const auto iterate = descriptor.iterate.value_or(TensorDescriptor::Iterate{});
  for (std::uint64_t repeat = 0; repeat < iterate.count; ++repeat) {
    const Point origin = point_at(descriptor, repeat * iterate.global_increment);
    std::uint64_t packed = repeat * iterate.lds_increment;
    Point in_tile{};
    do {
      TileRow row = row_at(descriptor, origin, in_tile);
      row.packed = packed;
      if (!visit(row)) return;
      packed += width;
    } while (advance(descriptor, in_tile));
  }
}

bool iteration_meets_bounds(const TensorDescriptor& descriptor) {
  for (std::uint64_t repeat = 1; descriptor.iterate && repeat < descriptor.iterate->count;
       ++repeat) {
    const Point origin = point_at(descriptor, repeat * descriptor.iterate->global_increment);
    for (std::size_t dim = 0; dim < descriptor.shared_size.size(); ++dim) {
      if (origin[dim] != 0 &&
          origin[dim] + descriptor.shared_size[dim] > descriptor.global_size[dim])
        return true;
    }
  }
  return false;
}

Padding padding_of(const TensorDescriptor& descriptor) {
  if (!descriptor.pad) return {};
  return {static_cast<std::uint32_t>(4 * descriptor.pad->interval),
          static_cast<std::uint32_t>(4 * descriptor.pad->amount)};
}

}  // namespace gpusim::amd
