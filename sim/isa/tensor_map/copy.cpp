#include "sim/isa/tensor_map/copy.h"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "gpusim/error.h"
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

Mode mode_of(const Map& map) {
  if (!map.im2col) return Mode::kTile;
  return map.wide == Im2colWide::kNo  ? Mode::kIm2col
         : map.wide == Im2colWide::kW ? Mode::kIm2colW
                                      : Mode::kIm2colW128;
}

std::string_view kind_of_map(Mode mode) {
  constexpr std::array<std::string_view, 5> kKinds{"a tiled", "a tiled", "an im2col",
                                                   "an im2col::w", "an im2col::w::128"};
  return kKinds[static_cast<unsigned>(mode)];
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
  if (mode_of(map) == (copy.is_im2col() ? copy.mode : Mode::kTile)) return {};
  return refuse("the instruction needs {} tensor map, but this is {} one", kind_of_map(copy.mode),
                kind_of_map(mode_of(map)));
}

Verdict check_target(const Map& map, const Copy& copy) {
  if (map.has_stray_atoms) {
    return refuse("the tensor map has a {}B swizzle, whose swizzle_atomicity must be 16B",
                  swizzle_span(map.swizzle));
  }
  const Element& element = element_of(*map.dtype);
  if (!element.is_packed() && map.swizzle <= Swizzle::k128B) return {};
  const std::string feature = element.is_packed() ? fmt::format("type {}", element.name)
                                                  : fmt::format("swizzle with atoms of {} bytes",
                                                                swizzle_atom(map.swizzle));
  if (copy.sm < kFirstBlackwell)
    return refuse("the tensor map's {} needs sm_100 or later", feature);
  if (copy.sm / 10 != 12 || !copy.to_cluster) return {};
  return refuse(
      "on sm_{}, the tensor map's {} needs a load into .shared::cta, not .shared::cluster", copy.sm,
      feature);
}

/// sm_103 may store rows of half the length, with half the alignment.
Verdict check_padded(const Map& map, const Copy& copy) {
  const Element& element = element_of(*map.dtype);
  if (element.is_packed() && map.interleave != Interleave::kNone) {
    if (element.bits == 4)
      throw UnsupportedError("an interleaved tensor map of 4-bit elements is not modelled");
    return refuse("a tensor map of type {} cannot be interleaved", element.name);
  }
  if (!element.is_padded) return {};
  if (copy.stores && *map.dtype == TensorType::kB4x16P64)
    return refuse("a tensor map of type {} serves only loads", element.name);
  const bool allows_halves = copy.stores && copy.sm == 103;
  const std::int32_t row = kPaddedRow / (allows_halves ? 2 : 1);
  const std::uint32_t alignment = allows_halves ? kChunkBytes : kPaddedAlignment;
  const auto needs_multiple = [&](std::string_view what, auto value, unsigned step) {
    return refuse("{} is {}, but a tensor map of type {} needs a multiple of {}", what, value,
                  element.name, step);
  };
  if (map.box[0] % row != 0 || map.box[0] > kPaddedRow) {
    return refuse("a row of the tensor map's box has {} elements, but type {} needs {}", map.box[0],
                  element.name, allows_halves ? "64 or 128" : "128");
  }
  if (map.dims[0] % row != 0) return needs_multiple("dims[0]", map.dims[0], row);
  if (copy.coordinates[0] % row != 0)
    return needs_multiple("coordinate 0", copy.coordinates[0], row);
  if (map.address % alignment != 0)
    return needs_multiple("the address", fmt::format("{:#x}", map.address), alignment);
  for (unsigned dim = 0; dim + 1 < map.rank; ++dim) {
    if (map.strides[dim] % alignment != 0)
      return needs_multiple(fmt::format("strides[{}]", dim), map.strides[dim], alignment);
  }
  const bool is_narrow =
      map.swizzle == Swizzle::k32B || (map.swizzle == Swizzle::k64B && !allows_halves);
  if (!is_narrow && map.swizzle != Swizzle::k128BAtom32BFlip8B) return {};
  return refuse("a tensor map of type {} takes no swizzle, or one of 128B with no flip",
                element.name);
}

Verdict check_four_rows(const Map& map, const Copy& copy) {
  if (copy.mode != Mode::kFourRows || map.box[1] == 1) return {};
  return refuse("{} needs a box that is one row high, but box[1] of the tensor map is {}",
                copy.stores ? "scatter4" : "gather4", map.box[1]);
}

Verdict check_wide(const Map& map, const Copy& copy) {
  if (!copy.is_wide()) return {};
  constexpr std::uint32_t kOffsetLimit = 32;
  const std::uint32_t halo_limit = copy.mode == Mode::kIm2colW ? 512 : 32;
  if (map.interleave != Interleave::kNone)
    throw UnsupportedError("an im2col::w copy through an interleaved tensor map is not modelled");
  if (copy.halo() >= halo_limit)
    return refuse("wHalo is {}, but must be below {}", copy.halo(), halo_limit);
  if (copy.w_offset() < kOffsetLimit) return {};
  return refuse("wOffset is {}, but must be below {}", copy.w_offset(), kOffsetLimit);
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
  const std::uint32_t row_bytes = element.shared_bytes(map.box[0]);
  if (map.box[0] % element.per_chunk() != 0) {
    return refuse("a row of the tensor map's box is {} x {}, or {} bytes: not a multiple of {}",
                  map.box[0], element.name, row_bytes, kChunkBytes);
  }
  if (map.swizzle != Swizzle::kNone && row_bytes > swizzle_span(map.swizzle)) {
    return refuse(
        "a row of the tensor map's box is {} x {}, or {} bytes: wider than its {}B swizzle",
        map.box[0], element.name, row_bytes, swizzle_span(map.swizzle));
  }
  if (element.is_packed() && map.dims[0] % 2 != 0)
    return refuse("dims[0] of the tensor map is {}, but {} needs an even one", map.dims[0],
                  element.name);
  const auto per_chunk = static_cast<std::int32_t>(element.per_chunk());
  if (copy.coordinates[0] % per_chunk == 0) return {};
  return refuse(
      "coordinate 0 is {}, but a box must start on a {}-byte boundary: for {}, a multiple of {}",
      copy.coordinates[0], kChunkBytes, element.name, per_chunk);
}

Verdict check_store_start(const Map& /*map*/, const Copy& copy) {
  for (unsigned dim = 0; copy.stores && dim < copy.coordinate_count(); ++dim) {
    if (copy.coordinates[dim] >= 0) continue;
    return refuse("coordinate {} is {}, but only a load may start at a negative coordinate", dim,
                  copy.coordinates[dim]);
  }
  return {};
}

Verdict check_bounding_box(const Map& map, const Copy& copy) {
  for (unsigned i = 0; map.im2col && i < corner_count(map.rank, map.wide); ++i) {
    if (copy.stores && (map.lower[i] < 0 || map.upper[i] > 0)) {
      return refuse(
          "an im2col store needs a bounding box inside the tensor, but im2col.lower[{0}] is {1} "
          "and im2col.upper[{0}] is {2}",
          i, map.lower[i], map.upper[i]);
    }
    const unsigned dim = first_spatial_dim(map.interleave) + i;
    const std::int64_t last = map.dims[dim] + map.upper[i] - 1;
    if ((copy.coordinates[dim] < map.lower[i] && !copy.is_wide()) || copy.coordinates[dim] > last) {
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
  for (const auto check : {check_identity, check_target, check_tensor, check_padded, check_rows,
                           check_four_rows, check_wide, check_store_start, check_bounding_box}) {
    if (auto verdict = check(map, copy)) return verdict;
  }
  return {};
}

}  // namespace gpusim::tensor_map
