// The tensor cores' kernels do not serve here: they cut each term off as Hopper does.
#include "sim/isa/amd/matrix/product.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/float_format.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/amd/registers.h"

namespace gpusim::amd {
namespace {

constexpr unsigned kMostElements = 2048;
constexpr unsigned kTileRows = 4;

template <class T>
struct alignas(64) Values : std::array<T, kMostElements> {};

const std::uint32_t* rows_of(const Warp& warp, const Fragment& fragment) {
  return fragment.constant.empty() ? warp.row(fragment.slot) : fragment.constant.data();
}

template <float (*kWiden)(std::uint16_t)>
void unpack_halves(const std::uint32_t* __restrict words, unsigned dwords, std::size_t lanes,
                   float* __restrict values) {
  for (unsigned i = 0; i < dwords; ++i, words += lanes, values += 2 * lanes) {
    for (std::size_t lane = 0; lane < lanes / 32 * 32; ++lane) {
      values[lane] = kWiden(words[lane]);
      values[lanes + lane] = kWiden(words[lane] >> 16);
    }
  }
}

/// An element of 6 bits may span two registers.
void unpack_codes(const std::uint32_t* words, const Fragment& fragment, unsigned lanes,
                  float* values) {
  const unsigned mask = (1U << fragment.bits) - 1;
  for (unsigned index = 0; index < fragment.per_lane; ++index) {
    const unsigned bit = index * fragment.bits;
    const std::uint32_t* low = words + bit / 32 * lanes;
    const std::uint32_t* high = words + (bit + fragment.bits - 1) / 32 * lanes;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      *values++ =
          (*fragment.codes)[(std::uint64_t{high[lane]} << 32 | low[lane]) >> bit % 32 & mask];
    }
  }
}

void unpack_singles(const Warp& warp, const Fragment& fragment, float* values) {
  const std::uint32_t* words = rows_of(warp, fragment);
  const unsigned lanes = warp.width();
  if (fragment.element == Element::kF16) {
    unpack_halves<numeric::float_from_f16>(words, fragment.dwords(), lanes, values);
  } else if (fragment.element == Element::kBf16) {
    unpack_halves<numeric::float_from_bf16>(words, fragment.dwords(), lanes, values);
  } else if (fragment.element == Element::kCoded) {
    unpack_codes(words, fragment, lanes, values);
  } else {
    const std::uint32_t kept = ~0U
                               << (fragment.element == Element::kXf32 ? numeric::kTf32Shift : 0);
    for (unsigned i = 0; i < fragment.per_lane * lanes; ++i)
      values[i] = std::bit_cast<float>(words[i] & kept);
  }
}

template <class T>
void apply_signs(const Fragment& fragment, unsigned lanes, Values<T>& values) {
  if (!fragment.absolute && !fragment.negates) return;
  for (unsigned i = 0; i < fragment.per_lane * lanes; ++i) {
    const T value = fragment.absolute ? std::abs(values[i]) : values[i];
    values[i] = fragment.negates ? -value : value;
  }
}

void unpack(const Warp& warp, const Fragment& fragment, Values<float>& values) {
  widest<unpack_singles>()(warp, fragment, values.data());
  apply_signs(fragment, warp.width(), values);
}

void unpack(const Warp& warp, const Fragment& fragment, Values<double>& values) {
  const unsigned lanes = warp.width();
  if (fragment.element != Element::kF64) {
    Values<float> singles;
    unpack(warp, fragment, singles);
    std::copy_n(singles.begin(), fragment.per_lane * lanes, values.begin());
    return;
  }
  for (unsigned i = 0; i < fragment.per_lane * lanes; ++i) {
    const std::uint32_t* low = rows_of(warp, fragment) + i + i / lanes * lanes;
    values[i] = std::bit_cast<double>(std::uint64_t{low[lanes]} << 32 | *low);
  }
  apply_signs(fragment, lanes, values);
}

/// Keeps a few rows of `kColumns` sums in the host's registers for all of k.
template <class T, unsigned kColumns>
void add_to_tile(const Product& product, const T* a, const T* b, std::byte* sums, unsigned block,
                 MatrixIndex corner) {
  const MmaShape shape = product.geometry.shape;
  const std::uint16_t* rows = &product.d.line_starts[block * shape.m + corner.row];
  const std::uint16_t* a_starts = &product.a.line_starts[block * shape.k];
  const std::uint16_t* b_starts = &product.b.line_starts[block * shape.k];
  using Line = std::array<T, kColumns>;
  using Unaliased [[gnu::may_alias]] = T;
  const auto line_of = [&](unsigned row) {
    return reinterpret_cast<Unaliased*>(sums) + rows[row] + corner.column;
  };
  std::array<Line, kTileRows> tile;
  for (unsigned row = 0; row < kTileRows; ++row) {
    const Unaliased* line = line_of(row);
#pragma GCC unroll 2
    for (unsigned i = 0; i < kColumns; ++i) tile[row][i] = line[i];
  }
  for (unsigned k = 0; k < shape.k; ++k) {
    const T* left = a + a_starts[k] + corner.row;
    const T* right = b + b_starts[k] + corner.column;
    for (unsigned row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 2
      for (unsigned i = 0; i < kColumns; ++i)
        tile[row][i] = std::fma(left[row], right[i], tile[row][i]);
    }
  }
  for (unsigned row = 0; row < kTileRows; ++row) {
    Unaliased* line = line_of(row);
#pragma GCC unroll 2
    for (unsigned i = 0; i < kColumns; ++i) line[i] = tile[row][i];
  }
}

template <class T, unsigned kColumns>
void add_in_tiles(const Product& product, const T* a, const T* b, void* sums) {
  const unsigned side = product.geometry.shape.m;
  for (unsigned block = 0; block < product.geometry.blocks; ++block) {
    for (unsigned row = 0; row < side; row += kTileRows) {
      for (unsigned column = 0; column < side; column += kColumns) {
        add_to_tile<T, kColumns>(product, a, b, static_cast<std::byte*>(sums), block,
                                 {row, column});
      }
    }
  }
}

/// `sums` are floats, and may be the accumulator's registers.
void add_singles(const Product& product, const Values<float>& a, const Values<float>& b,
                 void* sums) {
  const auto add = product.geometry.shape.n >= 16 ? widest<add_in_tiles<float, 16>>()
                                                  : widest<add_in_tiles<float, 4>>();
  add(product, a.data(), b.data(), sums);
}

void store_halves(Warp& warp, const Fragment& d, const Values<float>& sums) {
  const auto round =
      d.element == Element::kF16 ? numeric::f16_from_float : numeric::bf16_from_float;
  const unsigned lanes = warp.width();
  for (unsigned i = 0; i < d.dwords() * lanes; ++i) {
    const float* low = &sums[i + i / lanes * lanes];
    warp.row(d.slot)[i] = round(*low) | std::uint32_t{round(low[lanes])} << 16;
  }
}

/// Floats hold these dot products exactly: they stay below 2^24.
void store_integers(Warp& warp, const Product& product, const Values<float>& dots) {
  const std::size_t count = product.d.per_lane * warp.width();
  std::uint32_t* d = warp.row(product.d.slot);
  std::memmove(d, rows_of(warp, product.c), count * sizeof *d);
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t sum = static_cast<std::int32_t>(d[i]) + static_cast<std::int64_t>(dots[i]);
    d[i] = product.saturates ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
  }
}

void multiply_singles(Warp& warp, const Product& product) {
  const Fragment& c = product.c;
  const Fragment& d = product.d;
  const std::size_t count = d.per_lane * warp.width();
  Values<float> a, b, sums;
  unpack(warp, product.a, a);
  unpack(warp, product.b, b);
  if (d.element == Element::kF32 && c.slot == d.slot && !c.absolute && !c.negates)
    return add_singles(product, a, b, warp.row(d.slot));
  if (d.element == Element::kI32) {
    std::fill_n(sums.begin(), count, 0);
  } else {
    unpack(warp, c, sums);
  }
  add_singles(product, a, b, sums.data());
  if (d.element == Element::kI32) return store_integers(warp, product, sums);
  if (d.bits == 16) return store_halves(warp, d, sums);
  std::memcpy(warp.row(d.slot), sums.data(), count * sizeof(float));
}

void apply_scale(const Warp& warp, const Scale& scale, const Fragment& fragment, MmaShape shape,
                 Values<double>& values) {
  for (unsigned k = 0; k < shape.k; ++k) {
    const unsigned run = k / scale.depth;
    const unsigned byte = scale.first_byte + run * scale.byte_step;
    const std::uint32_t* words =
        warp.row(scale.slot + byte / 4 * warp.width()) + scale.first_lane + run * scale.lane_step;
    for (unsigned line = 0; line < shape.m; ++line)
      values[fragment.line_starts[k] + line] *= (*scale.codes)[words[line] >> byte % 4 * 8 & 0xFF];
  }
}

/// For f64, and for scaled multiplicands, which may lie beyond a float's range.
void multiply_doubles(Warp& warp, const Product& product) {
  Values<double> a, b, sums;
  unpack(warp, product.a, a);
  unpack(warp, product.b, b);
  unpack(warp, product.c, sums);
  if (product.scales) {
    apply_scale(warp, product.scales->front(), product.a, product.geometry.shape, a);
    apply_scale(warp, product.scales->back(), product.b, product.geometry.shape, b);
  }
  widest<add_in_tiles<double, 4>>()(product, a.data(), b.data(), sums.data());
  std::uint32_t* d = warp.row(product.d.slot);
  const unsigned lanes = warp.width();
  for (unsigned i = 0; i < product.d.per_lane * lanes; ++i) {
    if (product.scales) {
      d[i] = numeric::narrow(numeric::kF32, sums[i]);
      continue;
    }
    const auto bits = std::bit_cast<std::uint64_t>(sums[i]);
    std::uint32_t* low = d + i + i / lanes * lanes;
    *low = bits;
    low[lanes] = bits >> 32;
  }
}

}  // namespace

void multiply(Warp& warp, const Product& product) {
  const bool is_wide = product.scales || product.d.element == Element::kF64;
  (is_wide ? multiply_doubles : multiply_singles)(warp, product);
}

}  // namespace gpusim::amd
