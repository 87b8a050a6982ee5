// dense_element() for eight rows by eight columns at a time.
//
// Each family of kinds has a method, which unpacks strips of A and of B and multiplies a pair of
// them. The few elements that are beyond a method go to dense_element() itself.

#include "sim/isa/tensor_core/dense_product.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sim/core/base/simd.h"
#include "sim/core/numeric/half.h"
#include "sim/isa/tensor_core/dense_element.h"

// Highway's one-lane fallback cannot split a word into bytes: see multiply_floats.cpp.
#define HWY_BROKEN_EMU128 0
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/isa/tensor_core/dense_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/isa/tensor_core/fused_sum-inl.h"
#include "sim/isa/tensor_core/strip-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {
namespace {

/// Column after column. A method gets floats for an f16 D, and returns a bit for each element that
/// it could not compute.
template <class T>
using Tile = std::array<Across<T>, kTileLines>;

/// A strip's numbers, for each position along k.
using Values = std::array<Across<float>, kMaxDepth>;

template <class Visit>
HWY_INLINE void for_each_vector(Visit visit) {
  for (unsigned column = 0; column < kTileLines; ++column) {
    for (unsigned line = 0; line < kTileLines; line += kVectorLanes) visit(column, line);
  }
}

HWY_INLINE std::uint64_t tile_bits(hn::Mask<Words> mask, unsigned column, unsigned line) {
  return bits_of(mask) << (column * kTileLines + line);
}

/// Turns multiples of 2^`exponent` into last places. Beyond the clamps they vanish, or are zero.
HWY_INLINE FloatVector aligning_factor(WordVector exponent, WordVector last_place) {
  return power_of_two(hn::Min(hn::Max(exponent - last_place, splat(-30)), splat(110)));
}

/// For numbers with so few bits that floats hold the sums.
HWY_INLINE void exact_dots(const Values& a, const Values& b, unsigned first, unsigned count,
                           Tile<float>& dots) {
  for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
    std::array<FloatVector, kTileLines> sums;
    sums.fill(hn::Zero(Floats()));
    for (unsigned position = first; position < first + count; ++position) {
      for (unsigned column = 0; column < kTileLines; ++column) {
        sums[column] = hn::MulAdd(a[position].from(line), b[position].only(column), sums[column]);
      }
    }
    for (unsigned column = 0; column < kTileLines; ++column) dots[column].put(line, sums[column]);
  }
}

/// For the kinds that align each product. `kRun` is how many of them sum within 32 bits.
///
/// A row is kept relative to its largest exponent. Then a byte holds each element's gap below that,
/// so that an element's largest product is quickly found, and a scale changes one number of a row.
template <unsigned kRun>
class AlignedProducts {
 public:
  struct Strip {
    Values values;
    std::array<Across<std::int32_t>, kMaxDepth / 8> gaps;  // Four to a word.
    Across<std::int32_t> exponent;
  };

  HWY_INLINE explicit AlignedProducts(const MatrixProduct& product)
      : rule_(fused_rule(product), product.addend_shift), k_(product.k) {}

  HWY_INLINE void unpack(const StripBits& bits, Strip& strip) const {
    const numeric::FloatFormat format = bits.type().format;
    for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
      WordVector largest = splat(0);
      for (unsigned position = 0; position < k_; ++position) {
        largest = hn::Max(largest, bits.magnitude(bits.element(position, line)));
      }
      const WordVector top = bits.fields(largest).exponent;
      for (unsigned word = 0; word < k_ / 4; ++word) {
        WordVector gaps = splat(0);
        for (unsigned position = 4 * word; position < 4 * word + 4; ++position) {
          const Fields fields = bits.fields(bits.element(position, line));
          const WordVector gap = hn::Min(top - fields.exponent, splat(kWidestGap));
          strip.values[position].put(line, bits.value(fields, hn::Neg(gap)));
          gaps = hn::ShiftLeft<8>(gaps) |
                 hn::IfThenElse(fields.significand == splat(0), splat(kGapOfZero), gap);
        }
        strip.gaps[word].put(line, gaps);
      }
      const WordVector special =
          hn::IfThenElseZero(largest > splat(format.max_finite()), splat(kSpecialExponent));
      strip.exponent.put(line, top - splat(format.bias()) + special + bits.overlaps().from(line));
    }
    for (unsigned line = 0; bits.scale_count() != 0 && line < kTileLines; ++line) {
      const Term scale = scale_term(ScaleFormat::kUe8m0, bits.scale(line, 0));
      strip.exponent[line] += std::isnan(scale.value) ? kSpecialExponent : scale.exponent;
    }
  }

  HWY_INLINE std::uint64_t update(const Strip& a, const Strip& b, Tile<std::int32_t>& sums) const {
    // Separate passes keep the chains of dependent instructions short.
    Tile<std::int32_t> exponents, totals, wrapped{};
    Tile<float> factors;
    for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
      smallest_gaps(a, b, line, exponents);
    }
    for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
      const WordVector top = a.exponent.from(line) + b.exponent.only(column);
      const WordVector addend = sums[column].from(line);
      const WordVector largest = rule_.largest(below(top, exponents[column].from(line)), addend);
      const WordVector last_place = rule_.last_place(largest);
      exponents[column].put(line, largest);
      factors[column].put(line, aligning_factor(top, last_place));
      totals[column].put(line, truncate(rule_.aligned_addend(addend, last_place)));
    });
    for (unsigned first = 0; first < k_; first += kRun) {
      for (unsigned column = 0; column < kTileLines; column += kColumnsAtOnce) {
        for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
          add_run(&a.values[first], &b.values[first], column, line, factors, totals, wrapped);
        }
      }
    }
    std::uint64_t hard = 0;
    for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
      const WordVector largest = exponents[column].from(line);
      const WordVector total = totals[column].from(line);
      sums[column].put(line, rule_.rounded(total, largest));
      const auto too_wide = (wrapped[column].from(line) | hn::Abs(total)) < splat(0);
      hard |= tile_bits(hn::Or(too_wide, rule_.out_of_range(largest)), column, line);
    });
    return hard;
  }

 private:
  using Bytes = hn::Repartition<std::uint8_t, Words>;

  static constexpr unsigned kColumnsAtOnce = 4;
  static constexpr int kGapOfZero = 255;
  /// Wider gaps count as this, which leaves an element a normal float.
  static constexpr int kWidestGap = 116;
  /// While an element's largest product is no lower than this, those with the widest gap vanish.
  static constexpr int kWidestLeadingGap = 80;

  /// Leaves four candidates in the bytes of each word.
  HWY_INLINE void smallest_gaps(const Strip& a, const Strip& b, unsigned line,
                                Tile<std::int32_t>& gaps) const {
    std::array<hn::Vec<Bytes>, kTileLines> smallest;
    smallest.fill(hn::Set(Bytes(), kGapOfZero));
    for (unsigned word = 0; word < k_ / 4; ++word) {
      const auto left = hn::BitCast(Bytes(), a.gaps[word].from(line));
      for (unsigned column = 0; column < kTileLines; ++column) {
        const auto right = hn::BitCast(Bytes(), b.gaps[word].only(column));
        smallest[column] = hn::Min(smallest[column], hn::SaturatedAdd(left, right));
      }
    }
    for (unsigned column = 0; column < kTileLines; ++column) {
      gaps[column].put(line, hn::BitCast(Words(), smallest[column]));
    }
  }

  /// The exponent of the largest product.
  HWY_INLINE static WordVector below(WordVector top, WordVector gaps) {
    const auto smaller = [](WordVector x, WordVector y) HWY_ATTR {
      return hn::BitCast(Words(), hn::Min(hn::BitCast(Bytes(), x), hn::BitCast(Bytes(), y)));
    };
    gaps = smaller(gaps, hn::ShiftRight<16>(gaps));
    const WordVector gap = smaller(gaps, hn::ShiftRight<8>(gaps)) & splat(0xFF);
    const WordVector stand_in =
        hn::IfThenElse(gap == splat(kGapOfZero), splat(kZeroExponent), splat(kSpecialExponent));
    return top - gap + hn::IfThenElseZero(gap > splat(kWidestLeadingGap), stand_in);
  }

  /// Sets the sign of `wrapped` where a total does.
  HWY_INLINE static void add_run(const Across<float>* a, const Across<float>* b, unsigned column,
                                 unsigned line, const Tile<float>& factors,
                                 Tile<std::int32_t>& totals, Tile<std::int32_t>& wrapped) {
    std::array<WordVector, kColumnsAtOnce> runs;
    runs.fill(splat(0));
#pragma GCC unroll 2
    for (unsigned position = 0; position < kRun; ++position) {
      for (unsigned i = 0; i < kColumnsAtOnce; ++i) {
        runs[i] += truncate(a[position].from(line) * b[position].only(column + i) *
                            factors[column + i].from(line));
      }
    }
    for (unsigned i = 0; i < kColumnsAtOnce; ++i) {
      const WordVector before = totals[column + i].from(line);
      const WordVector after = before + runs[i];
      totals[column + i].put(line, after);
      wrapped[column + i].put(
          line, wrapped[column + i].from(line) | ((before ^ after) & (runs[i] ^ after)));
    }
  }

  VectorRule rule_;
  unsigned k_;
};

/// For the four-bit kinds. Their terms have few bits but lie far apart, so doubles sum them.
class AlignedGroups {
 public:
  struct Group {
    Across<std::int32_t> exponent;  // The scale's. Its significand is in the values.
    Across<std::int32_t> nonzero;   // A bit for each position.
  };
  struct Strip {
    Values values;
    std::array<Group, kMaxDepth / kExactGroup> groups;
    Across<std::int32_t> special;  // kSpecialExponent, or zero.
  };

  HWY_INLINE explicit AlignedGroups(const MatrixProduct& product)
      : rule_(fused_rule(product), product.addend_shift),
        scale_format_(product.scale_format),
        groups_(product.stored_k() / kExactGroup),
        positions_(product.k / groups_) {}

  HWY_INLINE void unpack(const StripBits& bits, Strip& strip) const {
    strip.special = bits.overlaps();
    for (unsigned index = 0; index < groups_; ++index) {
      Group& group = strip.groups[index];
      const unsigned block = index * bits.scale_count() / groups_;
      Across<float> significands;
      for (unsigned line = 0; line < kTileLines; ++line) {
        const Term scale = scale_term(scale_format_, bits.scale(line, block));
        if (std::isnan(scale.value)) strip.special[line] = kSpecialExponent;
        group.exponent[line] = scale.exponent;
        significands[line] = static_cast<float>(scale.value * two_to_the(-scale.exponent));
      }
      for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
        WordVector nonzero = splat(0);
        for (unsigned position = index * positions_; position < (index + 1) * positions_;
             ++position) {
          const Fields fields = bits.fields(bits.element(position, line));
          const FloatVector value =
              bits.value(fields, fields.exponent - splat(bits.type().format.bias())) *
              significands.from(line);
          strip.values[position].put(line, value);
          nonzero = hn::ShiftLeft<1>(nonzero) | hn::Min(as_words(hn::Abs(value)), splat(1));
        }
        group.nonzero.put(line, nonzero);
      }
    }
  }

  HWY_INLINE std::uint64_t update(const Strip& a, const Strip& b, Tile<std::int32_t>& sums) const {
    Tile<std::int32_t> last_places;
    Tile<float> terms;
    std::uint64_t hard = 0;
    for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
      WordVector of_groups = splat(kZeroExponent);
      for (unsigned index = 0; index < groups_; ++index) {
        const Group& x = a.groups[index];
        const Group& y = b.groups[index];
        const WordVector exponent = x.exponent.from(line) + y.exponent.only(column);
        const auto absent = (x.nonzero.from(line) & y.nonzero.only(column)) == splat(0);
        of_groups = hn::IfThenElse(absent, of_groups, hn::Max(of_groups, exponent));
      }
      const WordVector addend = sums[column].from(line);
      const WordVector largest =
          rule_.largest(of_groups + a.special.from(line) + b.special.only(column), addend);
      const WordVector last_place = rule_.last_place(largest);
      hard |= tile_bits(rule_.out_of_range(largest), column, line);
      last_places[column].put(line, last_place);
      terms[column].put(line, hn::Trunc(rule_.aligned_addend(addend, last_place)));
    });
    Totals totals{};
    add(terms, totals);
    for (unsigned index = 0; index < groups_; ++index) {
      exact_dots(a.values, b.values, index * positions_, positions_, terms);
      for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
        const FloatVector factor = aligning_factor(
            a.groups[index].exponent.from(line) + b.groups[index].exponent.only(column),
            last_places[column].from(line));
        terms[column].put(line, hn::Trunc(terms[column].from(line) * factor));
      });
      add(terms, totals);
    }
    terms = toward_zero(totals);
    for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
      const FloatVector last_place = power_of_two(last_places[column].from(line));
      sums[column].put(line, as_words(terms[column].from(line) * last_place));
    });
    return hard;
  }

 private:
  using Totals = std::array<double, kTileElements>;
  using Singles = std::array<float, kTileElements>;

  HWY_INLINE static void add(const Tile<float>& terms, Totals& totals) {
    const auto singles = std::bit_cast<Singles>(terms);
    for (unsigned i = 0; i < kTileElements; ++i) totals[i] += singles[i];
  }

  HWY_INLINE static Tile<float> toward_zero(const Totals& totals) {
    constexpr auto kKept = ~std::uint64_t{0} << (numeric::kF64.fraction_bits - kFractionBits);
    Singles singles;
    for (unsigned i = 0; i < kTileElements; ++i) {
      singles[i] = static_cast<float>(
          std::bit_cast<double>(std::bit_cast<std::uint64_t>(totals[i]) & kKept));
    }
    return std::bit_cast<Tile<float>>(singles);
  }

  VectorRule rule_;
  ScaleFormat scale_format_;
  unsigned groups_;
  unsigned positions_;  // In each group. Half of them hold zeros if A is sparse.
};

class Integers {
 public:
  struct Strip {
    Values values;
    std::uint64_t overlaps;  // A bit for each row.
  };

  HWY_INLINE explicit Integers(const MatrixProduct& product)
      : k_(product.k), saturate_(product.saturate) {}

  HWY_INLINE void unpack(const StripBits& bits, Strip& strip) const {
    // Flipping the sign bit and taking it off again extends it.
    const WordVector sign = splat(bits.type().is_signed ? 0x80 : 0);
    strip.overlaps = 0;
    for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
      for (unsigned position = 0; position < k_; ++position) {
        const WordVector byte = bits.element(position, line) & splat(0xFF);
        strip.values[position].put(line, hn::ConvertTo(Floats(), (byte ^ sign) - sign));
      }
      strip.overlaps |= bits_of(bits.overlaps().from(line) > splat(0)) << line;
    }
  }

  HWY_INLINE std::uint64_t update(const Strip& a, const Strip& b, Tile<std::int32_t>& sums) const {
    Tile<float> dots;
    exact_dots(a.values, b.values, 0, k_, dots);
    const auto flat = std::bit_cast<std::array<float, kTileElements>>(dots);
    auto words = std::bit_cast<std::array<std::uint32_t, kTileElements>>(sums);
    for (unsigned i = 0; i < kTileElements; ++i) {
      words[i] = integer_sum(words[i], static_cast<std::int32_t>(flat[i]), saturate_);
    }
    sums = std::bit_cast<Tile<std::int32_t>>(words);
    return a.overlaps * 0x0101'0101'0101'0101;
  }

 private:
  unsigned k_;
  bool saturate_;
};

using TileWords = std::array<std::int32_t, kTileElements>;

HWY_INLINE Tile<std::int32_t> load_tile(const MatrixProduct& product, const std::uint32_t* corner) {
  if (!product.accumulates) return {};
  Tile<std::int32_t> tile;
  for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
    const auto* words = reinterpret_cast<const std::int32_t*>(corner + column * kLanes + line);
    tile[column].put(line, hn::Load(Words(), words));
  });
  if (product.sum != Sum::kF16) return tile;
  auto words = std::bit_cast<TileWords>(tile);
  for (std::int32_t& word : words)
    word = std::bit_cast<std::int32_t>(numeric::float_from_f16(word));
  return std::bit_cast<Tile<std::int32_t>>(words);
}

HWY_NOINLINE void redo(const MatrixProduct& product, MatrixIndex origin, std::uint64_t hard,
                       Tile<std::int32_t>& tile) {
  for (; hard != 0; hard &= hard - 1) {
    const unsigned column = std::countr_zero(hard) / kTileLines;
    const unsigned line = std::countr_zero(hard) % kTileLines;
    tile[column][line] = static_cast<std::int32_t>(
        dense_element(product, {origin.row + line, origin.column + column}));
  }
}

template <class Method>
HWY_NOINLINE void multiply_by(const MatrixProduct& product) {
  const Method method(product);
  std::array<typename Method::Strip, 4 * kLanes / kTileLines> a;
  typename Method::Strip b;
  for (unsigned row = 0; row < product.m; row += kTileLines) {
    method.unpack(StripBits(product, MmaOperand::kA, row), a[row / kTileLines]);
  }
  for (unsigned first_column = 0; first_column < product.n; first_column += kTileLines) {
    method.unpack(StripBits(product, MmaOperand::kB, first_column), b);
    for (unsigned row = 0; row < product.m; row += kTileLines) {
      std::uint32_t* const corner = &product.element(row, first_column);
      Tile<std::int32_t> tile = load_tile(product, corner);
      const std::uint64_t hard = method.update(a[row / kTileLines], b, tile);
      if (product.sum == Sum::kF16) {
        auto words = std::bit_cast<TileWords>(tile);
        for (std::int32_t& word : words) word = half_result(word);
        tile = std::bit_cast<Tile<std::int32_t>>(words);
      }
      if (hard != 0) redo(product, {row, first_column}, hard, tile);
      for_each_vector([&](unsigned column, unsigned line) HWY_ATTR {
        auto* words = reinterpret_cast<std::int32_t*>(corner + column * kLanes + line);
        hn::Store(tile[column].from(line), Words(), words);
      });
    }
  }
}

void multiply_any_kind(const MatrixProduct& product) {
  if (product.sum == Sum::kS32) return multiply_by<Integers>(product);
  if (product.is_four_bit_kind) return multiply_by<AlignedGroups>(product);
  if (product.k == 8) return multiply_by<AlignedProducts<8>>(product);
  multiply_by<AlignedProducts<16>>(product);
}

}  // namespace
}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpusim::tensor_core {

void multiply(const MatrixProduct& product) { GPUSIM_WIDEST(multiply_any_kind)(product); }

}  // namespace gpusim::tensor_core
#endif
