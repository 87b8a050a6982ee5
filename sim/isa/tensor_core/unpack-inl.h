// Tiles of floats in the form in which multiply_floats.cpp computes with them. Highway compiles
// this file once for each target, hence its guard.
#if defined(GPUSIM_TENSOR_CORE_UNPACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUSIM_TENSOR_CORE_UNPACK_INL_H
#undef GPUSIM_TENSOR_CORE_UNPACK_INL_H
#else
#define GPUSIM_TENSOR_CORE_UNPACK_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstdint>

#include "sim/core/numeric/half.h"
#include "sim/isa/tensor_core/fused_sum-inl.h"
#include "sim/isa/tensor_core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {

using Halves = hn::Repartition<std::int16_t, Words>;

HWY_INLINE const std::int32_t* words_of(const Row& row) {
  return reinterpret_cast<const std::int32_t*>(row.data());
}

/// Takes words of one type of multiplicand apart.
class Unpacker {
 public:
  HWY_INLINE Unpacker(Number type, bool negate)
      : exponent_bits_(type.format.exponent_bits),
        fields_(splat(kSignBit | type.format.nan() << (kFractionBits - type.format.fraction_bits))),
        rebias_(as_floats(
            splat((negate ? kSignBit : 0) | (2 * kBias - type.format.bias()) << kFractionBits))),
        max_finite_(hn::Set(Halves(), type.format.max_finite() << 16 >> type.format.width())) {}

  /// Of the numbers at the top of the words. It means nothing for an infinity or a NaN.
  HWY_INLINE FloatVector values(WordVector words) const {
    const int shift = numeric::kF32.exponent_bits - exponent_bits_;
    return as_floats(hn::ShiftRightSame(words, shift) & fields_) * rebias_;
  }

  /// The exponent fields of the numbers at the top of both halves of the words.
  HWY_INLINE WordVector exponents(WordVector pairs) const {
    const Halves halves;
    const auto magnitude = hn::BitCast(halves, pairs) & hn::Set(halves, INT16_MAX);
    auto field = hn::Max(hn::ShiftRightSame(magnitude, 15 - exponent_bits_), hn::Set(halves, 1));
    field =
        field | hn::IfThenElseZero(magnitude == hn::Zero(halves), hn::Set(halves, kZeroExponent));
    field = field | hn::IfThenElseZero(magnitude > max_finite_, hn::Set(halves, kSpecialExponent));
    return hn::BitCast(Words(), field);
  }

 private:
  int exponent_bits_;
  WordVector fields_;
  FloatVector rebias_;
  hn::Vec<Halves> max_finite_;
};

/// A multiplicand's tile, with each of a word's `kPerWord` elements in a row of its own.
template <unsigned kPerWord>
struct alignas(32) UnpackedTile {
  static constexpr unsigned kPairs = (kPerWord + 1) / 2;

  std::array<std::array<float, kLanes>, kPerWord> values;
  std::array<std::array<std::int32_t, kLanes>, kPairs> exponents;  // Two to a word.

  HWY_INLINE void put(const Unpacker& unpacker, WordVector words, unsigned at) {
    if constexpr (kPerWord == 1) {
      hn::Store(unpacker.values(words), Floats(), &values[0][at]);
      // A tf32's last three bits must still tell a subnormal from zero. The other half is a zero.
      const WordVector top = words | hn::ShiftLeft<3>(words & splat(7 << numeric::kTf32Shift));
      hn::Store(unpacker.exponents(top & splat(~0xFFFF)), Words(), &exponents[0][at]);
    } else if constexpr (kPerWord == 2) {
      put_pair(unpacker, words, 0, at);
    } else {
      put_pair(unpacker, hn::ShiftLeft<8>(words) & splat(~0x00FF00FF), 0, at);
      put_pair(unpacker, words & splat(~0x00FF00FF), 1, at);
    }
  }

  HWY_INLINE void put_pair(const Unpacker& unpacker, WordVector pairs, unsigned pair, unsigned at) {
    hn::Store(unpacker.values(hn::ShiftLeft<16>(pairs)), Floats(), &values[2 * pair][at]);
    hn::Store(unpacker.values(pairs), Floats(), &values[2 * pair + 1][at]);
    hn::Store(unpacker.exponents(pairs), Words(), &exponents[pair][at]);
  }

  /// In the order of the lanes: index 4 * line + quarter.
  HWY_INLINE void unpack(const Unpacker& unpacker, const Row& tile) {
    for (unsigned at = 0; at < kLanes; at += kVectorLanes) {
      put(unpacker, hn::Load(Words(), words_of(tile) + at), at);
    }
  }

  /// With the lines side by side: index 8 * quarter + line.
  HWY_INLINE void unpack_across(const Unpacker& unpacker, const Row& tile) {
    for (unsigned line = 0; line < kTileLines; line += kVectorLanes) {
      WordVector first, second, third, fourth;
      hn::LoadInterleaved4(Words(), words_of(tile) + line * kLanesPerTileLine, first, second, third,
                           fourth);
      put(unpacker, first, line);
      put(unpacker, second, kTileLines + line);
      put(unpacker, third, 2 * kTileLines + line);
      put(unpacker, fourth, 3 * kTileLines + line);
    }
  }
};

/// An accumulator's tile as the bits of floats, row after row.
struct alignas(32) Sums : std::array<std::int32_t, kTileElements> {
  HWY_INLINE void load(const Row* rows, bool half) {
    if (half) {
      const auto halves = std::bit_cast<std::array<std::uint16_t, kTileElements>>(*rows);
      for (unsigned i = 0; i < kTileElements; ++i) {
        (*this)[i] = std::bit_cast<std::int32_t>(numeric::float_from_f16(halves[i]));
      }
      return;
    }
    for (unsigned lane = 0; lane < kLanes; lane += kVectorLanes) {
      hn::StoreInterleaved2(hn::Load(Words(), words_of(rows[0]) + lane),
                            hn::Load(Words(), words_of(rows[1]) + lane), Words(),
                            data() + 2 * lane);
    }
  }

  HWY_INLINE void store(Row* rows, bool half) const {
    if (half) {
      std::array<std::uint16_t, kTileElements> halves;
      for (unsigned i = 0; i < kTileElements; ++i) {
        halves[i] = half_result((*this)[i]);
      }
      *rows = std::bit_cast<Row>(halves);
      return;
    }
    for (unsigned lane = 0; lane < kLanes; lane += kVectorLanes) {
      WordVector even, odd;
      hn::LoadInterleaved2(Words(), data() + 2 * lane, even, odd);
      hn::Store(even, Words(), reinterpret_cast<std::int32_t*>(rows[0].data()) + lane);
      hn::Store(odd, Words(), reinterpret_cast<std::int32_t*>(rows[1].data()) + lane);
    }
  }
};

}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
