// CuTe's layouts: read, evaluated, printed, and converted to and from a LinearLayout.
//
//   Sw<1,2,1> o _0 o (_2,(_4,_2)):(_8,(_1,_4))
//
// has two modes, of sizes 2 and 8. Take the coordinate (1, 6). The 6 splits over (4, 2) as (2, 1),
// leftmost fastest, so the strides give 1 * 8 + 2 * 1 + 1 * 4 = 14. The swizzle then xors bit 3
// into bit 2: the offset is 10.
//
// Unlike a LinearLayout it can have padding and any sizes, but only one swizzle.
#pragma once

#include <vector>

#include "gpusim/layout/linear.h"
#include "gpusim/layout/text_reader.h"

namespace gpusim {

/// Swizzle<B,M,S>: xors the B bits that start at bit M + S into those that start at bit M. With a
/// negative S, it xors those at M into those at M - S. It is its own inverse.
struct XorSwizzle {
  int bits = 0;
  int base = 0;
  int shift = 0;

  constexpr std::int64_t operator()(std::int64_t offset) const {
    const std::int64_t mask = ((std::int64_t{1} << bits) - 1) << base;
    return offset ^ (shift >= 0 ? offset >> shift & mask : (offset & mask) << -shift);
  }
  constexpr bool operator==(const XorSwizzle&) const = default;
};

/// A size with a stride, or a tuple of modes.
struct CuteMode {
  std::int64_t size = 1;  ///< Of a tuple, the product of its parts' sizes.
  std::int64_t stride = 0;
  std::vector<CuteMode> parts;

  std::int64_t operator()(std::int64_t index) const {
    std::int64_t offset = parts.empty() ? index * stride : 0;
    for (const CuteMode& part : parts) {
      offset += part(index % part.size);
      index /= part.size;
    }
    return offset;
  }
};

struct CuteLayout {
  std::vector<CuteMode> modes;
  XorSwizzle swizzle;       ///< Of offsets in elements, even if the text had it act on bytes.
  std::int64_t offset = 0;  ///< Added before the swizzle.
  int element_bits = 0;     ///< From smem_ptr[16b]; 0 if the text does not say.

  /// Takes an index into each mode.
  std::int64_t operator()(const std::vector<std::int64_t>& coordinate) const {
    if (coordinate.size() != modes.size()) throw LayoutError("expected an index for each mode");
    std::int64_t sum = offset;
    for (std::size_t i = 0; i < modes.size(); ++i) sum += modes[i](coordinate[i]);
    return swizzle(sum);
  }
};

namespace cute_detail {

using text_detail::joined;
using text_detail::Reader;

inline constexpr int kMaxBits = linear_detail::kMaxBits;
inline constexpr int kMaxNesting = 16;

inline std::int32_t read_integer(Reader& reader, std::int32_t min, std::int32_t max = INT32_MAX) {
  reader.accept("_");
  return reader.number(min, max);
}

inline CuteMode read_shape(Reader& reader, int depth = 0) {
  if (depth > kMaxNesting) throw LayoutError("the shape is nested more than 16 deep");
  if (!reader.accept("(")) return {read_integer(reader, 1), 0, {}};
  CuteMode tuple;
  do {
    tuple.size *= tuple.parts.emplace_back(read_shape(reader, depth + 1)).size;
    if (tuple.size >> kMaxBits > 0) throw LayoutError("the shape has 2^31 elements or more");
  } while (reader.accept(",") && !reader.at(")"));
  reader.expect(")");
  return tuple;
}

/// The strides must be nested as the shape is.
inline void read_strides(Reader& reader, CuteMode& mode) {
  if (mode.parts.empty()) {
    mode.stride = read_integer(reader, -INT32_MAX);
    return;
  }
  for (CuteMode& part : mode.parts) {
    reader.expect(&part == mode.parts.data() ? "(" : ",");
    read_strides(reader, part);
  }
  reader.accept(",");
  reader.expect(")");
}

inline XorSwizzle read_swizzle(Reader& reader) {
  XorSwizzle swizzle;
  reader.expect("<");
  swizzle.bits = read_integer(reader, 0, kMaxBits);
  reader.expect(",");
  swizzle.base = read_integer(reader, 0, kMaxBits);
  reader.expect(",");
  swizzle.shift = read_integer(reader, -kMaxBits, kMaxBits);
  reader.expect(">");
  const int distance = std::max(swizzle.shift, -swizzle.shift);
  if (distance < swizzle.bits) throw LayoutError("Swizzle<B,M,S> needs |S| >= B");
  if (swizzle.bits + swizzle.base + distance > kMaxBits) {
    throw LayoutError("the swizzle reaches beyond bit 30");
  }
  return swizzle;
}

inline bool accept_swizzle_name(Reader& reader) {
  reader.accept("cute::");
  return reader.accept("Swizzle") || reader.accept("Sw") || reader.accept("S");
}

/// What follows "smem_ptr". A swizzle before a pointer acts on bytes.
inline void read_pointer(Reader& reader, CuteLayout& layout) {
  reader.expect("[");
  layout.element_bits = reader.number(1, 128);
  const auto bits = static_cast<unsigned>(layout.element_bits);
  if (!std::has_single_bit(bits)) throw LayoutError("an element's bits must be a power of two");
  reader.expect("b]");
  reader.expect("(");
  reader.word();
  reader.expect(")");
  reader.expect("o");
  if (layout.swizzle.bits == 0) return;
  layout.swizzle.base -= std::countr_zero(bits) - std::countr_zero(8U);
  if (layout.swizzle.base < 0) throw LayoutError("the swizzle would split an element");
}

inline std::string print(const CuteMode& mode, std::int64_t CuteMode::*field) {
  if (mode.parts.empty()) return "_" + std::to_string(mode.*field);
  const auto show = [&](auto i) { return print(mode.parts[i], field); };
  return "(" + joined(mode.parts.size(), ",", show) + ")";
}

/// A mode of 2^n elements from its n bases, with runs of doubling strides merged.
inline CuteMode mode_of(const std::vector<std::int64_t>& strides) {
  CuteMode mode;
  for (const std::int64_t stride : strides) {
    if (mode.parts.empty() || mode.parts.back().size * mode.parts.back().stride != stride) {
      mode.parts.push_back({1, stride, {}});
    }
    mode.parts.back().size *= 2;
    mode.size *= 2;
  }
  return mode.parts.size() == 1 ? mode.parts[0] : mode;
}

/// Strides are added and bases are xored. That is the same if no two have a bit in common.
inline bool claim_bits(std::int64_t& used, std::int64_t stride) {
  const bool free = stride >= 0 && (used & stride) == 0;
  used |= stride;
  return free;
}

inline std::optional<CuteLayout> with_swizzle(const LinearLayout& layout, XorSwizzle swizzle) {
  CuteLayout cute{{}, swizzle};
  std::int64_t used = 0;
  for (std::size_t i = 0; i < layout.inputs().size(); ++i) {
    std::vector<std::int64_t> strides;
    for (std::uint32_t index = 1; index < layout.inputs().value(i); index *= 2) {
      const NamedValues image = layout({{layout.inputs().name(i), index}});
      strides.push_back(swizzle(linear_detail::pack(image, layout.outputs())));
      if (!claim_bits(used, strides.back())) return std::nullopt;
    }
    cute.modes.push_back(mode_of(strides));
  }
  return cute;
}

}  // namespace cute_detail

/// Reads "Swizzle<3,4,3>", "Sw<3,4,3>" or "S<3,4,3>". Throws LayoutError.
inline XorSwizzle parse_swizzle(std::string_view text) {
  text_detail::Reader reader(text);
  if (!cute_detail::accept_swizzle_name(reader)) reader.fail_expecting("Swizzle<B,M,S>");
  const XorSwizzle swizzle = cute_detail::read_swizzle(reader);
  reader.expect_end();
  return swizzle;
}

/// Reads `[SWIZZLE o] [OFFSET o | smem_ptr[16b](unset) o] SHAPE:STRIDE`. Throws LayoutError.
inline CuteLayout parse_cute(std::string_view text) {
  using namespace cute_detail;
  Reader reader(text);
  CuteLayout layout;
  if (accept_swizzle_name(reader)) {
    layout.swizzle = read_swizzle(reader);
    if (!reader.accept("_")) reader.expect("o");  // A tensor prints as Sw<3,4,3>_smem_ptr.
  }
  if (reader.accept("smem_ptr")) read_pointer(reader, layout);
  if (Reader ahead = reader; !ahead.at("(")) {
    const std::int32_t offset = read_integer(ahead, 0);
    if (ahead.accept("o")) {
      layout.offset = offset;
      reader = ahead;
    }
  }
  CuteMode all = read_shape(reader);
  reader.expect(":");
  read_strides(reader, all);
  reader.expect_end();
  layout.modes = all.parts.empty() ? std::vector{all} : all.parts;
  return layout;
}

inline std::string to_string(const XorSwizzle& swizzle) {
  return "Swizzle<" + std::to_string(swizzle.bits) + "," + std::to_string(swizzle.base) + "," +
         std::to_string(swizzle.shift) + ">";
}

/// As CuTe prints a static layout whose swizzle acts on elements.
inline std::string to_string(const CuteLayout& layout) {
  const bool is_bare = layout.modes.size() == 1 && layout.modes[0].parts.empty();
  const CuteMode all = is_bare ? layout.modes[0] : CuteMode{1, 0, layout.modes};
  std::string text =
      cute_detail::print(all, &CuteMode::size) + ":" + cute_detail::print(all, &CuteMode::stride);
  if (layout.swizzle.bits == 0 && layout.offset == 0) return text;
  const std::string swizzle = to_string(layout.swizzle);
  return "Sw" + swizzle.substr(swizzle.find('<')) + " o _" + std::to_string(layout.offset) + " o " +
         text;
}

/// From dim0, dim1, ..., one for each mode, to `offset`. Nothing if the layout is not linear.
inline std::optional<LinearLayout> to_linear(const CuteLayout& cute) {
  if (cute.offset != 0) return std::nullopt;
  NamedValues sizes;
  std::int64_t used = 0;
  std::int64_t reached = 0;
  for (const CuteMode& mode : cute.modes) {
    if (!std::has_single_bit(static_cast<std::uint64_t>(mode.size))) return std::nullopt;
    sizes.add("dim" + std::to_string(sizes.size()), static_cast<std::uint32_t>(mode.size));
    for (std::int64_t index = 1; index < mode.size; index *= 2) {
      if (!cute_detail::claim_bits(used, mode(index))) return std::nullopt;
      reached |= cute.swizzle(mode(index));
    }
  }
  if (reached >> cute_detail::kMaxBits != 0) return std::nullopt;
  const NamedValues outputs{{"offset", std::bit_ceil(static_cast<std::uint32_t>(reached) + 1)}};
  return LinearLayout::from_bases(sizes, outputs, [&](const NamedValues& point) {
    std::vector<std::int64_t> coordinate(point.size());
    for (std::size_t i = 0; i < point.size(); ++i) coordinate[i] = point.value(i);
    return std::array{cute(coordinate)};
  });
}

/// With a mode for each input. Several outputs become one offset, the first fastest. Nothing if
/// one swizzle is not enough.
inline std::optional<CuteLayout> to_cute(const LinearLayout& layout) {
  if (auto plain = cute_detail::with_swizzle(layout, {})) return plain;
  const int width = static_cast<int>(linear_detail::count_bits(layout.outputs()));
  for (int bits = 1; 2 * bits <= width; ++bits) {
    for (int distance = bits; bits + distance <= width; ++distance) {
      for (int base = 0; bits + distance + base <= width; ++base) {
        for (const int shift : {distance, -distance}) {
          if (auto cute = cute_detail::with_swizzle(layout, {bits, base, shift})) return cute;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace gpusim
