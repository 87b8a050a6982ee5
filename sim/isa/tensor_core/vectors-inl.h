// The vectors that the products of floats compute with. Highway compiles this file once for each
// target, hence its guard.
#if defined(GPUSIM_TENSOR_CORE_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUSIM_TENSOR_CORE_VECTORS_INL_H
#undef GPUSIM_TENSOR_CORE_VECTORS_INL_H
#else
#define GPUSIM_TENSOR_CORE_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

#include "sim/isa/tensor_core/product.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::int32_t, kTileLines>;
using Floats = hn::Rebind<float, Words>;
using WordVector = hn::Vec<Words>;
using FloatVector = hn::Vec<Floats>;

constexpr unsigned kVectorLanes = hn::MaxLanes(Words());
constexpr unsigned kTileElements = kTileLines * kTileLines;
constexpr int kFractionBits = numeric::kF32.fraction_bits;
constexpr int kBias = numeric::kF32.bias();
constexpr std::int32_t kSignBit = INT32_MIN;

// Stand-ins for exponents. Any sum with the second is huge; any other with the first is negative.
constexpr std::int16_t kZeroExponent = -4096;
constexpr std::int16_t kSpecialExponent = 8192;

HWY_INLINE WordVector splat(std::int32_t value) { return hn::Set(Words(), value); }
HWY_INLINE FloatVector as_floats(WordVector bits) { return hn::BitCast(Floats(), bits); }
HWY_INLINE WordVector as_words(FloatVector values) { return hn::BitCast(Words(), values); }

HWY_INLINE FloatVector power_of_two(WordVector exponent) {
  return as_floats(hn::ShiftLeft<kFractionBits>(exponent + splat(kBias)));
}

HWY_INLINE WordVector truncate(FloatVector values) {
#if HWY_TARGET == HWY_AVX2
  // ConvertTo also saturates, which would double the work of the inner loop.
  return WordVector{_mm256_cvttps_epi32(values.raw)};
#else
  return hn::ConvertTo(Words(), values);
#endif
}

/// A bit for each lane.
HWY_INLINE std::uint64_t bits_of(hn::Mask<Words> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(Words(), mask, bits.data());
  return bits[0];
}

}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
