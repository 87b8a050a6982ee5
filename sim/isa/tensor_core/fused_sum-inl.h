// The steps of fused_sum() for a vector of elements, other than those that handle the products.
//
// Scaled by the power of two that puts the last kept bit at 1, a term is cut off by a truncating
// conversion as the hardware does it, and integers sum exactly.
#if defined(GPUSIM_TENSOR_CORE_FUSED_SUM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUSIM_TENSOR_CORE_FUSED_SUM_INL_H
#undef GPUSIM_TENSOR_CORE_FUSED_SUM_INL_H
#else
#define GPUSIM_TENSOR_CORE_FUSED_SUM_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/core/numeric/half.h"
#include "sim/isa/tensor_core/fused_sum.h"
#include "sim/isa/tensor_core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {

/// Of what VectorRule::rounded() gives for an f16 result.
HWY_INLINE std::uint16_t half_result(std::int32_t rounded) {
  const std::uint16_t bits = numeric::f16_from_float(std::bit_cast<float>(rounded));
  return bits == numeric::kF16.sign_bit() ? 0 : bits;
}

/// Addends are the bits of floats. `largest` is the largest exponent among an element's terms.
class VectorRule {
 public:
  HWY_INLINE explicit VectorRule(const FusedRule& rule, unsigned addend_shift = 0)
      : rule_(rule),
        addend_shift_(static_cast<int>(addend_shift)),
        lowest_(std::max({-100, rule.kept_bits - 125, rule.exponent_floor})) {}

  HWY_INLINE bool half() const { return rule_.result.bits == 16; }

  HWY_INLINE WordVector largest(WordVector of_products, WordVector addend) const {
    const WordVector magnitude = addend & splat(INT32_MAX);
    const WordVector of_addend =
        hn::Max(hn::ShiftRight<kFractionBits>(magnitude) - splat(kBias + addend_shift_),
                splat(rule_.result.format.min_exponent() - addend_shift_));
    return hn::IfThenElse(magnitude == splat(0), of_products, hn::Max(of_products, of_addend));
  }

  /// Where fused_sum() itself is needed: a term may be no normal float, or the floor applies.
  HWY_INLINE hn::Mask<Words> out_of_range(WordVector largest) const {
    const auto all_zero = largest < splat(kZeroExponent / 2);
    return hn::Or(hn::AndNot(all_zero, largest < splat(lowest_)),
                  largest > splat(kHighest - addend_shift_));
  }

  /// The exponent of the last bit that the terms keep.
  HWY_INLINE WordVector last_place(WordVector largest) const {
    return hn::Max(largest, splat(lowest_)) - splat(rule_.kept_bits);
  }

  /// In last places, and not yet cut off.
  HWY_INLINE FloatVector aligned_addend(WordVector addend, WordVector last_place) const {
    return as_floats(addend) * power_of_two(splat(-addend_shift_) - last_place);
  }

  /// The f32 result, or a float that rounds to the f16 result. `total` is not INT32_MIN.
  HWY_INLINE WordVector rounded(WordVector total, WordVector largest) const {
    const WordVector magnitude = hn::Abs(total);
    // With the first bit that does not fit cleared, the conversion rounds down.
    FloatVector cut = hn::ConvertTo(
        Floats(), hn::AndNot(hn::ShiftRight<kFractionBits + 1>(magnitude), magnitude));
    if (half()) {
      cut = as_floats(as_words(cut) | hn::IfThenZeroElse(truncate(cut) == magnitude, splat(1)));
    } else {
      cut = as_floats(as_words(cut) & splat(~0U << (kFractionBits - rule_.result_fraction_bits)));
    }
    return as_words(cut * power_of_two(last_place(largest))) | (total & splat(kSignBit));
  }

 private:
  static constexpr int kHighest = 120;

  FusedRule rule_;
  int addend_shift_;
  int lowest_;
};

}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
