// Eight rows of A or of B of a MatrixProduct, turned so that the rows lie side by side.
#if defined(GPUSIM_TENSOR_CORE_STRIP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GPUSIM_TENSOR_CORE_STRIP_INL_H
#undef GPUSIM_TENSOR_CORE_STRIP_INL_H
#else
#define GPUSIM_TENSOR_CORE_STRIP_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <cstring>

#include "sim/isa/tensor_core/dense_element.h"
#include "sim/isa/tensor_core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gpusim::tensor_core::HWY_NAMESPACE {

/// The largest k, which is also the most bytes that a row of B has.
constexpr unsigned kMaxDepth = 128;

/// A value for each of a strip's rows.
template <class T>
struct alignas(32) Across : std::array<T, kTileLines> {
  using Tag = hn::Rebind<T, Words>;

  HWY_INLINE hn::Vec<Tag> from(unsigned line) const { return hn::Load(Tag(), this->data() + line); }
  HWY_INLINE hn::Vec<Tag> only(unsigned line) const { return hn::Set(Tag(), (*this)[line]); }
  HWY_INLINE void put(unsigned line, hn::Vec<Tag> values) {
    hn::Store(values, Tag(), this->data() + line);
  }
};

/// A float's fields, as its bits give them.
struct Fields {
  WordVector sign;         ///< The top bit.
  WordVector exponent;     ///< With its bias, and 1 for a subnormal.
  WordVector significand;  ///< With its leading one.
};

/// The bits of a strip. A sparse A has zeros where nothing is selected.
class StripBits {
 public:
  HWY_INLINE StripBits(const MatrixProduct& product, MmaOperand operand, unsigned first_row) {
    const bool is_a = operand == MmaOperand::kA;
    const Element element = is_a ? product.a_type : product.b_type;
    type_ = number_of(element);
    unused_bits_ = element == Element::kTf32 ? numeric::kTf32Shift : 0;
    negation_ = (is_a ? product.negate_a : product.negate_b) ? kSignBit : 0;
    scale_count_ = product.scale_format == ScaleFormat::kNone ? 0 : product.scales;
    scales_ = (is_a ? product.a_scales : product.b_scales) + first_row * scale_count_;
    const unsigned row_bytes = product.k * type_.bits / 8;
    for (unsigned line = 0; line < kTileLines; ++line) {
      const std::byte* row = nullptr;
      std::array<std::byte, kMaxDepth> spread;
      if (is_a && product.selected != nullptr) {
        if (!spread_row(product, first_row + line, spread)) overlaps_[line] = kSpecialExponent;
        row = spread.data();
      } else {
        row = (is_a ? product.a : product.b) + (first_row + line) * row_bytes;
      }
      for (unsigned word = 0; word < row_bytes / 4; ++word) {
        std::memcpy(&words_[word][line], row + 4 * word, 4);
      }
    }
  }

  HWY_INLINE Number type() const { return type_; }
  HWY_INLINE unsigned scale_count() const { return scale_count_; }
  HWY_INLINE std::uint8_t scale(unsigned line, unsigned block) const {
    return scales_[line * scale_count_ + block];
  }
  /// kSpecialExponent for each row that selects a position twice, and so has no dense form.
  HWY_INLINE const Across<std::int32_t>& overlaps() const { return overlaps_; }

  /// Of the rows from `line` on, in the low bits, with other elements above.
  HWY_INLINE WordVector element(unsigned position, unsigned line) const {
    const unsigned bit = position * type_.bits;
    return hn::ShiftRightSame(words_[bit / 32].from(line), bit % 32 + unused_bits_);
  }

  HWY_INLINE WordVector magnitude(WordVector element) const {
    return element & splat(type_.format.sign_bit() - 1);
  }

  HWY_INLINE Fields fields(WordVector element) const {
    const int fraction_bits = type_.format.fraction_bits;
    const WordVector exponent =
        hn::Max(hn::ShiftRightSame(magnitude(element), fraction_bits), splat(1));
    return {(hn::ShiftLeftSame(element, 32 - type_.format.width()) & splat(kSignBit)) ^
                splat(negation_),
            exponent, magnitude(element) - hn::ShiftLeftSame(exponent - splat(1), fraction_bits)};
  }

  /// The value of a finite float, if its exponent were `exponent`.
  HWY_INLINE FloatVector value(const Fields& fields, WordVector exponent) const {
    const FloatVector last_place = power_of_two(exponent - splat(type_.format.fraction_bits));
    return hn::ConvertTo(Floats(), fields.significand) *
           as_floats(as_words(last_place) | fields.sign);
  }

 private:
  HWY_INLINE bool spread_row(const MatrixProduct& product, unsigned row,
                             std::array<std::byte, kMaxDepth>& spread) const {
    spread.fill(std::byte{});
    std::bitset<kMaxDepth> taken;
    const unsigned bytes = type_.bits / 8;
    const unsigned stored = product.stored_k();
    for (unsigned index = row * stored; index < (row + 1) * stored; ++index) {
      const unsigned position = product.selected[index];
      taken[position] = true;
      for (unsigned byte = 0; byte < bytes; ++byte) {
        spread[position * bytes + byte] = product.a[index * bytes + byte];
      }
    }
    return taken.count() == stored;
  }

  std::array<Across<std::int32_t>, kMaxDepth / 4> words_;
  Across<std::int32_t> overlaps_{};
  Number type_;
  unsigned unused_bits_;
  std::int32_t negation_;
  unsigned scale_count_;
  const std::uint8_t* scales_;
};

}  // namespace gpusim::tensor_core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
