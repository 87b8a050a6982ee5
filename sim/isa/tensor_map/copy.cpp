#include "sim/isa/tensor_map/copy.h"

#include <fmt/format.h>

#include "sim/isa/tensor_map/element.h"

namespace gpusim::tensor_map {
namespace {

using Verdict = std::optional<Refusal>;

/// The driver accepts twice as much.
constexpr std::int64_t kMaxUsableDim = std::int64_t{1} << 31;

template <class... Args>
Verdict refuse(fmt::format_string<Args...> format, Args&&... args) {
  return Refusal{FindingKind::kTensorMap, fmt::format(format, std::forward<Args>(args)...)};
}

/// Catches most bytes that were never a tensor map.
Verdict check_identity(const Map& map, const Copy& copy) {
  if (map.rank > kMaxRank || map.interleave > Interleave::k32B) {
    return refuse("these bytes are not a tensor map: they name no valid {}",
                  map.rank > kMaxRank ? "rank" : "interleave");
  }
  if (!map.dtype) {
    return refuse(
        "the tensor map names no valid element type: either its bytes are garbage, or "
        "tensormap.replace changed the type of a tf32 map, which it cannot do");
  }
  if (map.address == 0) {
    return refuse("the tensor map's address is null; were its bytes ever written?");
  }
  if (map.rank != copy.rank) {
    return refuse("the instruction is .{}d, but the tensor map has rank {}", copy.rank, map.rank);
  }
  if (map.im2col == copy.im2col) return {};
  return refuse("the instruction needs {} tensor map, but this is {} one",
                copy.im2col ? "an im2col" : "a tiled", map.im2col ? "an im2col" : "a tiled");
}

Verdict check_tensor(const Map& map, const Copy& /*copy*/) {
  const std::uint32_t alignment = global_alignment(map.interleave);
  if (map.address % alignment != 0) {
    return Refusal{FindingKind::kMisaligned,
                   fmt::format("the tensor map's address {:#x} is not a multiple of {}",
                               map.address, alignment)};
  }
  if (map.interleave != Interleave::kNone && map.rank < kMinImageRank) {
    return refuse("the tensor map is interleaved, which needs rank {} or more, but has rank {}",
                  kMinImageRank, map.rank);
  }
  for (unsigned dim = 0; dim < map.rank; ++dim) {
    if (map.dims[dim] > kMaxUsableDim) {
      const bool was_zero = map.dims[dim] == 2 * kMaxUsableDim;
      return refuse("dims[{}] of the tensor map is {}{}, but the hardware faults above 2^31", dim,
                    map.dims[dim], was_zero ? " (which is what tensormap.replace makes of 0)" : "");
    }
    if (map.strides[dim] % alignment != 0) {
      return refuse(
          "strides[{}] of the tensor map is {}, but 32B interleave needs a multiple of {}", dim,
          map.strides[dim], alignment);
    }
  }
  const Element& element = element_of(*map.dtype);
  if (map.fill == OobFill::kZero || element.is_float) return {};
  return refuse("the tensor map fills with NaN, but has the integer type {}", element.name);
}

Verdict check_rows(const Map& map, const Copy& copy) {
  if (map.interleave != Interleave::kNone) return {};
  const Element& element = element_of(*map.dtype);
  const std::uint32_t row_bytes = map.box[0] * element.bytes;
  if (row_bytes % kChunkBytes != 0) {
    return refuse("a row of the tensor map's box is {} x {}, or {} bytes: not a multiple of {}",
                  map.box[0], element.name, row_bytes, kChunkBytes);
  }
  if (map.swizzle != Swizzle::kNone && row_bytes > swizzle_span(map.swizzle)) {
    return refuse(
        "a row of the tensor map's box is {} x {}, or {} bytes: wider than its {}B swizzle",
        map.box[0], element.name, row_bytes, swizzle_span(map.swizzle));
  }
  const auto per_chunk = static_cast<std::int32_t>(kChunkBytes / element.bytes);
  if (copy.coordinates[0] % per_chunk == 0) return {};
  return refuse(
      "coordinate 0 is {}, but a box must start on a {}-byte boundary: for {}, a multiple of {}",
      copy.coordinates[0], kChunkBytes, element.name, per_chunk);
}

Verdict check_store_start(const Map& /*map*/, const Copy& copy) {
  for (unsigned dim = 0; copy.stores && dim < copy.rank; ++dim) {
    if (copy.coordinates[dim] >= 0) continue;
    return refuse("coordinate {} is {}, but only a load may start at a negative coordinate", dim,
                  copy.coordinates[dim]);
  }
  return {};
}

Verdict check_bounding_box(const Map& map, const Copy& copy) {
  for (unsigned i = 0; map.im2col && i + 2 < map.rank; ++i) {
    if (copy.stores && (map.lower[i] < 0 || map.upper[i] > 0)) {
      return refuse(
          "an im2col store needs a bounding box inside the tensor, but im2col.lower[{0}] is {1} "
          "and im2col.upper[{0}] is {2}",
          i, map.lower[i], map.upper[i]);
    }
    const unsigned dim = first_spatial_dim(map.interleave) + i;
    const std::int64_t last = map.dims[dim] + map.upper[i] - 1;
    if (copy.coordinates[dim] < map.lower[i] || copy.coordinates[dim] > last) {
      return refuse(
          "coordinate {} is {}, outside the im2col bounding box, which runs from {} to {}", dim,
          copy.coordinates[dim], map.lower[i], last);
    }
  }
  return {};
}

}  // namespace

std::optional<Refusal> check_copy(const Map& map, const Copy& copy) {
  // Each check relies on those before it.
  for (const auto check :
       {check_identity, check_tensor, check_rows, check_store_start, check_bounding_box}) {
    if (auto verdict = check(map, copy)) return verdict;
  }
  return {};
}

}  // namespace gpusim::tensor_map
