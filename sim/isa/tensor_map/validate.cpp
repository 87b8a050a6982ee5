// The rules by which the CUDA driver accepts a tensor map.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <string_view>

#include "gpusim/tensor_map.h"
#include "sim/isa/tensor_map/element.h"
#include "sim/isa/tensor_map/limits.h"
#include "sim/isa/tensor_map/names.h"
#include "sim/isa/tensor_map/spec.h"

namespace gpusim {
namespace tensor_map {
namespace {

using MapVerdict = std::optional<TensorMapRejection>;

constexpr std::uint64_t kAddressLimit = std::uint64_t{1} << 57;
constexpr std::uint64_t kStrideLimit = std::uint64_t{1} << 40;
constexpr std::uint64_t kMaxDim = std::uint64_t{1} << 32;
constexpr std::uint32_t kMaxElementStride = 8;
constexpr std::uint32_t kMaxPixels = 1024;

template <class Value, class Nearest>
MapVerdict reject(std::string field, const Value& value, std::string rule, const Nearest& nearest) {
  return TensorMapRejection{std::move(field), fmt::to_string(value), std::move(rule),
                            fmt::to_string(nearest)};
}

std::string indexed(std::string_view array, std::size_t index) {
  return fmt::format("{}[{}]", array, index);
}

/// The multiples of `step` from `min` to `max`, both of which are such multiples.
struct Range {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  std::uint64_t step = 1;
  std::string why_bounded = {};
  std::string why_stepped = {};
};

MapVerdict check_number(const std::string& field, std::uint64_t value, const Range& range) {
  const std::uint64_t bounded = std::clamp(value, range.min, range.max);
  if (bounded != value) {
    const std::string bounds = range.min == range.max
                                   ? fmt::to_string(range.min)
                                   : fmt::format("from {} to {}", range.min, range.max);
    return reject(field, value, "be " + bounds + range.why_bounded, bounded);
  }
  if (value % range.step == 0) return {};
  return reject(field, value, fmt::format("be a multiple of {}{}", range.step, range.why_stepped),
                (value + range.step / 2) / range.step * range.step);
}

template <class T>
MapVerdict check_length(const std::string& field, const std::vector<T>& values,
                        std::size_t length) {
  return check_number("the length of " + field, values.size(), {length, length});
}

template <class T>
MapVerdict check_array(const std::string& field, const std::vector<T>& values, std::size_t length,
                       const Range& range) {
  MapVerdict verdict = check_length(field, values, length);
  for (std::size_t i = 0; !verdict && i < length; ++i) {
    verdict = check_number(indexed(field, i), values[i], range);
  }
  return verdict;
}

template <class Enum>
MapVerdict check_enum(const std::string& field, Enum value, Enum last) {
  return check_number(field, static_cast<unsigned>(value), {0, static_cast<unsigned>(last)});
}

bool is_blackwell(std::string_view arch) {
  unsigned sm = 0;
  if (arch.starts_with("sm_")) std::from_chars(arch.data() + 3, arch.data() + arch.size(), sm);
  return sm >= kFirstBlackwell;
}

MapVerdict check_fits_hopper(const TensorMapSpec& spec) {
  const std::string before = " before sm_100";
  if (const Element& element = element_of(spec.dtype); element.is_packed())
    return reject("dtype", element.name, "have whole bytes" + before, "u8");
  if (spec.swizzle > Swizzle::k128B)
    return reject("swizzle", name_of(spec.swizzle), "have atoms of 16 bytes" + before, "128B");
  if (!spec.im2col || spec.im2col->wide == Im2colWide::kNo) return {};
  return reject("im2col.wide", kIm2colWideNames[static_cast<unsigned>(spec.im2col->wide)],
                "be no" + before, "no");
}

MapVerdict check_enums(const TensorMapSpec& spec) {
  if (auto verdict = check_enum("dtype", spec.dtype, TensorType::kB6x16P32)) return verdict;
  if (spec.im2col) {
    if (auto verdict = check_enum("im2col.wide", spec.im2col->wide, Im2colWide::kW128))
      return verdict;
  }
  if (auto verdict = check_enum("interleave", spec.interleave, Interleave::k32B)) return verdict;
  if (auto verdict = check_enum("swizzle", spec.swizzle, Swizzle::k128BAtom64B)) return verdict;
  return check_enum("oob_fill", spec.oob_fill, OobFill::kNan);
}

MapVerdict check_rank(const TensorMapSpec& spec) {
  Range ranks{1, kMaxRank};
  if (spec.im2col || spec.interleave != Interleave::kNone) {
    ranks.min = kMinImageRank;
    ranks.why_bounded = spec.im2col ? " in an im2col map" : " in an interleaved map";
  }
  return check_number("the rank (the length of dims)", spec.dims.size(), ranks);
}

/// The swizzles and interleaves of the padded types and the wide modes.
MapVerdict check_pairings(const TensorMapSpec& spec) {
  const Element& element = element_of(spec.dtype);
  const bool is_six_bits = spec.dtype == TensorType::kB6x16P32;
  const bool is_wide = spec.im2col && spec.im2col->wide != Im2colWide::kNo;
  if (is_six_bits && spec.interleave != Interleave::kNone) {
    return reject("interleave", fmt::format("{}B", global_alignment(spec.interleave)),
                  fmt::format("be none for {}", element.name), "none");
  }
  if (!element.is_padded && !is_wide) return {};
  std::vector<std::string_view> allowed;
  if (!is_wide) allowed.push_back(name_of(Swizzle::kNone));
  if (!element.is_padded) allowed.push_back(name_of(Swizzle::k64B));
  allowed.insert(allowed.end(), {name_of(Swizzle::k128B), name_of(Swizzle::k128BAtom32B)});
  if (is_six_bits && !is_wide) allowed.push_back(name_of(Swizzle::k128BAtom64B));
  if (std::ranges::find(allowed, name_of(spec.swizzle)) != allowed.end()) return {};
  return reject("swizzle", name_of(spec.swizzle),
                fmt::format("be one of {} for {}", fmt::join(allowed, ", "),
                            is_wide ? "a wide im2col map" : element.name),
                "128B");
}

Range aligned_below(std::uint64_t limit, const TensorMapSpec& spec) {
  if (const Element& element = element_of(spec.dtype); element.is_padded)
    return {0, limit - kPaddedAlignment, kPaddedAlignment, "",
            fmt::format(" for {}", element.name)};
  const std::uint32_t step = global_alignment(spec.interleave);
  return {0, limit - step, step, "", step == kChunkBytes ? "" : " with 32B interleave"};
}

/// Allocations are far better aligned than this, so the offset into one is what its owner can mend.
MapVerdict check_address(const TensorMapSpec& spec) {
  constexpr std::uint64_t kAllocationAlignment = 256;
  const Range addresses = aligned_below(kAddressLimit, spec);
  MapVerdict verdict = check_number("the address's offset from a 256-byte boundary",
                                    spec.address % kAllocationAlignment, addresses);
  return verdict ? verdict : check_number("the address", spec.address, addresses);
}

MapVerdict check_dims(const TensorMapSpec& spec) {
  if (const Element& element = element_of(spec.dtype); element.is_packed()) {
    const std::uint64_t step = element.is_padded ? kPaddedRow : 2;
    const std::string why = fmt::format(" for {}", element.name);
    if (auto verdict = check_number("dims[0]", spec.dims[0], {step, kMaxDim, step, why, why}))
      return verdict;
  }
  return check_array("dims", spec.dims, spec.dims.size(), {1, kMaxDim});
}

MapVerdict check_strides(const TensorMapSpec& spec) {
  return check_array("strides", spec.strides, spec.dims.size() - 1,
                     aligned_below(kStrideLimit, spec));
}

MapVerdict check_element_strides(const TensorMapSpec& spec) {
  if (spec.element_strides.empty()) return {};
  return check_array("element_strides", spec.element_strides, spec.dims.size(),
                     {1, kMaxElementStride});
}

MapVerdict check_fill(const TensorMapSpec& spec) {
  const Element& element = element_of(spec.dtype);
  if (spec.oob_fill == OobFill::kZero || element.is_float) return {};
  return reject("oob_fill", "nan", fmt::format("be zero for the integer type {}", element.name),
                "zero");
}

/// How many elements a row of the box may have.
Range row_lengths(const TensorMapSpec& spec) {
  const Element& element = element_of(spec.dtype);
  if (element.is_padded) return {kPaddedRow, kPaddedRow, 1, fmt::format(" for {}", element.name)};
  const std::uint32_t per_chunk = element.per_chunk();
  Range lengths{per_chunk, kMaxBoxDim, per_chunk};
  lengths.why_stepped =
      fmt::format(", so that a row of {} is a multiple of {} bytes", element.name, kChunkBytes);
  lengths.why_bounded = lengths.why_stepped + fmt::format(" and at most {} elements", kMaxBoxDim);
  if (spec.swizzle != Swizzle::kNone && spec.interleave == Interleave::kNone) {
    const std::uint32_t span = swizzle_span(spec.swizzle);
    lengths.max = span / kChunkBytes * per_chunk;
    lengths.why_bounded = lengths.why_stepped + fmt::format(" and fits the {}B swizzle", span);
  }
  return lengths;
}

std::string size_rule(const TensorMapSpec& spec) {
  return fmt::format("make a box of at most {} bytes, not {}", kMaxBoxBytes,
                     nominal_box_bytes(spec));
}

/// The box, cut down from its outermost dimension inwards until it is small enough.
std::vector<std::uint32_t> shrunk_box(TensorMapSpec spec) {
  for (std::size_t dim = spec.box.size() - 1; dim > 0; --dim) {
    while (nominal_box_bytes(spec) > kMaxBoxBytes && spec.box[dim] > element_stride(spec, dim)) {
      --spec.box[dim];
    }
  }
  return spec.box;
}

MapVerdict check_box(const TensorMapSpec& spec) {
  const std::size_t rank = spec.dims.size();
  if (auto verdict = check_length("box", spec.box, rank)) return verdict;
  if (auto verdict = check_number("box[0]", spec.box[0], row_lengths(spec))) return verdict;
  if (auto verdict = check_array("box", spec.box, rank, {1, kMaxBoxDim})) return verdict;
  if (nominal_box_bytes(spec) <= kMaxBoxBytes) return {};
  return reject("box", fmt::format("[{}]", fmt::join(spec.box, ", ")), size_rule(spec),
                fmt::format("[{}]", fmt::join(shrunk_box(spec), ", ")));
}

MapVerdict check_corner(const std::string& field, const std::vector<std::int32_t>& corner,
                        std::size_t rank, Im2colWide wide) {
  const unsigned corners = corner_count(rank, wide);
  if (auto verdict = check_length(field, corner, corners)) return verdict;
  const std::int32_t limit = 1 << (corner_bits(corners) - 1);
  for (std::size_t i = 0; i < corner.size(); ++i) {
    const std::int32_t bounded = std::clamp(corner[i], -limit, limit - 1);
    if (bounded == corner[i]) continue;
    return reject(indexed(field, i), corner[i],
                  fmt::format("be from {} to {} at rank {}", -limit, limit - 1, rank), bounded);
  }
  return {};
}

/// Spatial dimension `i` of the bounding box is not empty, as the driver's 32-bit sum sees it.
MapVerdict check_extent(const TensorMapSpec& spec, std::size_t i) {
  constexpr std::int64_t kMaxEnd = std::numeric_limits<std::int32_t>::max();
  const std::size_t dim = first_spatial_dim(spec.interleave) + i;
  const auto size = static_cast<std::int64_t>(spec.dims[dim]);
  const std::int32_t lower = spec.im2col->lower[i];
  const std::int32_t upper = spec.im2col->upper[i];
  if (static_cast<std::int32_t>(size + upper) > lower) return {};
  if (size + upper > kMaxEnd) {
    return reject(indexed("dims", dim), size,
                  fmt::format("stay below 2^31 when im2col.upper[{}] is added", i),
                  kMaxEnd - upper);
  }
  return reject(
      indexed("im2col.upper", i), upper,
      fmt::format("exceed im2col.lower[{}] - dims[{}], or the bounding box is empty", i, dim),
      lower - size + 1);
}

MapVerdict check_im2col(const TensorMapSpec& spec) {
  const auto& [lower, upper, channels, pixels, wide] = *spec.im2col;
  if (auto verdict = check_corner("im2col.lower", lower, spec.dims.size(), wide)) return verdict;
  if (auto verdict = check_corner("im2col.upper", upper, spec.dims.size(), wide)) return verdict;
  for (std::size_t i = 0; i < lower.size(); ++i) {
    if (auto verdict = check_extent(spec, i)) return verdict;
  }
  if (auto verdict = check_number("im2col.channels", channels, row_lengths(spec))) return verdict;
  if (auto verdict = check_number("im2col.pixels", pixel_count(*spec.im2col), {1, kMaxPixels}))
    return verdict;
  if (nominal_box_bytes(spec) <= kMaxBoxBytes) return {};
  return reject("im2col.pixels", pixels, size_rule(spec),
                kMaxBoxBytes / element_of(spec.dtype).shared_bytes(channels));
}

}  // namespace
}  // namespace tensor_map

std::string TensorMapRejection::message() const {
  return fmt::format("{} is {}, but must {}; the nearest legal value is {}", field, value, rule,
                     nearest);
}

std::optional<TensorMapRejection> validate_tensor_map(const TensorMapSpec& spec,
                                                      std::string_view arch) {
  using namespace tensor_map;
  // Each check relies on those before it.
  if (auto verdict = check_enums(spec)) return verdict;
  if (auto verdict = is_blackwell(arch) ? MapVerdict() : check_fits_hopper(spec)) return verdict;
  for (const auto check : {check_rank, check_pairings, check_address, check_dims, check_strides,
                           check_element_strides, check_fill}) {
    if (auto verdict = check(spec)) return verdict;
  }
  return spec.im2col ? check_im2col(spec) : check_box(spec);
}

}  // namespace gpusim
