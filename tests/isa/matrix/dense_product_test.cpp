// Blackwell's products: the vector code against the plain rule and against ref/, and each point of
// the rounding on an example.

#include "sim/isa/tensor_core/dense_product.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>
#include <vector>

#include "ref/dot_product.h"
#include "sim/isa/tensor_core/dense_element.h"

namespace gpusim::tensor_core {
namespace {

using Codes = std::vector<std::uint32_t>;

/// A MatrixProduct with its matrices.
struct Matrices {
  MatrixProduct form;
  Codes a, b;
  std::vector<std::uint8_t> selected, a_scales, b_scales;
  std::vector<Row> d;  // All columns of rows 0 to 31, and so on.

  /// Valid until this changes.
  MatrixProduct product() {
    MatrixProduct product = form;
    product.a = pack(a, form.a_type, packed_a);
    product.b = pack(b, form.b_type, packed_b);
    product.selected = selected.empty() ? nullptr : selected.data();
    product.a_scales = a_scales.data();
    product.b_scales = b_scales.data();
    d.resize((form.m + kLanes - 1) / kLanes * form.n);
    for (unsigned row = 0; row < form.m; row += kLanes) {
      product.d[row / kLanes] = &d[row / kLanes * form.n];
    }
    return product;
  }

  static const std::byte* pack(const Codes& codes, Element type, std::vector<std::byte>& packed) {
    const unsigned bytes = number_of(type).bits / 8;
    packed.resize(codes.size() * bytes);
    for (std::size_t i = 0; i < codes.size(); ++i)
      std::memcpy(&packed[i * bytes], &codes[i], bytes);
    return packed.data();
  }

  std::vector<std::byte> packed_a, packed_b;
};

ref::DotProduct dot_at(const Matrices& matrices, MatrixIndex at, std::uint32_t addend) {
  constexpr std::array kElements{"f16",  "bf16", "tf32", "e4m3", "e5m2",
                                 "e2m3", "e3m2", "e2m1", "u8",   "s8"};
  const MatrixProduct& form = matrices.form;
  ref::DotProduct dot{
      .a_type = kElements.at(static_cast<unsigned>(form.a_type)),
      .b_type = kElements.at(static_cast<unsigned>(form.b_type)),
      .d_type = std::array{"f16", "f32", "s32"}.at(static_cast<unsigned>(form.sum)),
      .c = form.accumulates ? addend : 0,
      .c_shift = form.addend_shift,
      .negate = form.negate_a != form.negate_b,
      .saturate = form.saturate,
      .four_bit_kind = form.is_four_bit_kind,
      .scale_type = std::array{"", "ue8m0", "ue4m3"}.at(static_cast<unsigned>(form.scale_format))};
  const unsigned stored = matrices.a.size() / form.m;
  for (unsigned i = at.row * stored; i < (at.row + 1) * stored; ++i) {
    const unsigned position = matrices.selected.empty() ? i % stored : matrices.selected[i];
    dot.a.push_back(matrices.a[i]);
    dot.b.push_back(matrices.b[at.column * form.k + position]);
  }
  for (unsigned i = 0; i < form.scales; ++i) {
    dot.a_scales.push_back(matrices.a_scales[at.row * form.scales + i]);
    dot.b_scales.push_back(matrices.b_scales[at.column * form.scales + i]);
  }
  return dot;
}

/// Draws products whose terms resemble each other, so that sums cancel, carry and overflow.
class ProductDrawer {
 public:
  Matrices draw() {
    Matrices drawn{draw_form()};
    MatrixProduct& form = drawn.form;
    const bool sparse = form.k != 96 && one_in(3);
    if (sparse) form.k *= 2;
    const unsigned stored = sparse ? form.k / 2 : form.k;
    if (sparse) drawn.selected = selections(form);
    int exponent = 0;
    drawn.a = elements(form.m * stored, form.a_type, exponent);
    drawn.b = elements(form.n * form.k, form.b_type, exponent);
    drawn.a_scales = scales(form.m * form.scales, form.scale_format, exponent);
    drawn.b_scales = scales(form.n * form.scales, form.scale_format, exponent);
    const MatrixProduct product = drawn.product();
    exponent += between(-8, 8) * between(0, 5);
    const Codes c = floats(form.m * form.n, form.sum == Sum::kF16 ? numeric::kF16 : numeric::kF32,
                           form.sum == Sum::kS32 ? 127 : exponent);
    for (unsigned i = 0; i < c.size(); ++i) {
      const bool near_limit = form.sum == Sum::kS32 && one_in(2);
      product.element(i % form.m, i / form.m) =
          near_limit ? INT32_MAX + 1U + between(-9999, 9999) : c[i];
    }
    return drawn;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  Element element_between(Element low, Element high) {
    return static_cast<Element>(between(static_cast<int>(low), static_cast<int>(high)));
  }

  MatrixProduct draw_form() {
    using enum Element;
    MatrixProduct form{.accumulates = !one_in(5), .m = 8U * between(1, 2), .n = 8, .k = 32};
    if (one_in(40)) form.m = 128;
    if (one_in(10)) form.n = 24;
    const int kind = between(0, 9);
    if (kind == 0) {
      form.a_type = element_between(kU8, kS8);
      form.b_type = element_between(kU8, kS8);
      form.sum = Sum::kS32;
      form.saturate = one_in(2);
      return form;
    }
    form.negate_a = one_in(2);
    form.negate_b = one_in(2);
    if (kind <= 3) {
      form.a_type = form.b_type = element_between(kF16, kTf32);
      form.k = form.a_type == kTf32 ? 8 : 16;
      if (form.a_type == kF16 && one_in(2)) form.sum = Sum::kF16;
      if (one_in(3)) form.addend_shift = between(1, 15);
    } else if (kind <= 6) {
      form.a_type = element_between(kE4m3, kE2m1);
      form.b_type = element_between(kE4m3, kE2m1);
      if (kind == 4 && one_in(2)) form.sum = Sum::kF16;
      if (kind == 6) form.scale_format = ScaleFormat::kUe8m0;
      if (kind == 6) form.scales = 1;
    } else {
      form.a_type = form.b_type = kE2m1;
      form.is_four_bit_kind = true;
      form.k = one_in(4) ? 96 : 64;
      form.scale_format = kind == 7 ? ScaleFormat::kUe4m3 : ScaleFormat::kUe8m0;
      form.scales = form.k / (kind == 9 ? 32 : 16);
    }
    return form;
  }

  /// Two of each four, or one of two. Now and then a position comes twice.
  std::vector<std::uint8_t> selections(const MatrixProduct& form) {
    std::vector<std::uint8_t> selected;
    for (unsigned i = 0; i < form.m * form.k; i += 4) {
      const int first = between(0, form.a_type == Element::kTf32 ? 1 : 2);
      const int second = form.a_type == Element::kTf32 ? between(2, 3) : between(first + 1, 3);
      selected.push_back(i % form.k + first);
      selected.push_back(i % form.k + (one_in(500) ? first : second));
    }
    return selected;
  }

  /// Bits above the format's are noise.
  Codes floats(unsigned count, numeric::FloatFormat format, int exponent) {
    const int spread = one_in(8) ? 2 * format.bias() : between(0, 3) * between(0, 4);
    const int zero_percent = std::max(between(-4, 4), 0) * 24;
    const std::uint32_t ones = one_in(4) ? ~0U : 0;
    const std::uint32_t signs = one_in(2) ? format.sign_bit() : 0;
    const int top_field = 2 * format.bias() + (format.has_infinity && !one_in(8) ? 0 : 1);
    Codes codes(count);
    for (std::uint32_t& code : codes) {
      const std::uint32_t field =
          std::clamp(format.bias() + exponent + between(-spread, spread), 0, top_field);
      const std::uint32_t fraction = one_in(8) ? 0 : (engine_() | ones) % format.min_normal();
      code = between(0, 99) < zero_percent ? 0 : field << format.fraction_bits | fraction;
      code |= (engine_() & signs) | std::uint64_t{engine_()} << format.width();
    }
    return codes;
  }

  int central_exponent(int bias, int& sum) {
    const int exponent = one_in(2) ? 0 : between(-bias - 1, bias + 1);
    sum += exponent;
    return exponent;
  }

  Codes elements(unsigned count, Element type, int& exponent) {
    const numeric::FloatFormat format =
        type >= Element::kU8 ? numeric::kE4m3 : number_of(type).format;
    Codes codes = floats(count, format, central_exponent(format.bias(), exponent));
    if (type != Element::kTf32) return codes;
    for (std::uint32_t& code : codes) code = std::rotl(code, numeric::kTf32Shift);
    return codes;
  }

  std::vector<std::uint8_t> scales(unsigned count, ScaleFormat format, int& exponent) {
    if (format == ScaleFormat::kNone) return {};
    if (format == ScaleFormat::kUe4m3) {
      const Codes codes = elements(count, Element::kE4m3, exponent);
      return {codes.begin(), codes.end()};
    }
    const int centre = 127 + central_exponent(127, exponent);
    const int spread = between(0, 5) * between(0, 5);
    std::vector<std::uint8_t> codes(count);
    for (std::uint8_t& code : codes) code = std::clamp(centre + between(-spread, spread), 0, 255);
    return codes;
  }

  std::mt19937 engine_{1};
};

TEST(DenseProduct, AgreesWithThePlainRuleAndTheReference) {
  ProductDrawer drawer;
  for (unsigned round = 0; round < 1500; ++round) {
    Matrices before = drawer.draw();
    Matrices after = before;
    const MatrixProduct given = before.product();
    const MatrixProduct done = after.product();
    multiply(done);
    for (unsigned i = 0; i < given.m * given.n; ++i) {
      const MatrixIndex at{i % given.m, i / given.m};
      const std::uint32_t plain = dense_element(given, at);
      ASSERT_EQ(done.element(at.row, at.column), plain) << "round " << round << ", element " << i;
      ASSERT_EQ(plain, ref::native_dot(dot_at(before, at, given.element(at.row, at.column))))
          << "round " << round << ", element " << i;
    }
  }
}

/// One element of a product. Every row of A is the same, and so is every row of B.
struct OneDot {
  MatrixProduct form;
  std::vector<double> a, b;  // Zeros follow.
  std::vector<std::uint8_t> a_scales, b_scales, selected;

  std::uint32_t bits(std::uint32_t addend) const {
    Matrices matrices{form};
    matrices.form.m = matrices.form.n = kTileLines;
    matrices.form.scales = a_scales.size();
    for (unsigned line = 0; line < kTileLines; ++line) {
      append(a, selected.empty() ? form.k : form.k / 2, form.a_type, matrices.a);
      append(b, form.k, form.b_type, matrices.b);
      std::ranges::copy(a_scales, std::back_inserter(matrices.a_scales));
      std::ranges::copy(b_scales, std::back_inserter(matrices.b_scales));
      std::ranges::copy(selected, std::back_inserter(matrices.selected));
    }
    const MatrixProduct product = matrices.product();
    product.element(3, 5) = addend;
    multiply(product);
    return product.element(3, 5);
  }

  float plus(float addend) const {
    return std::bit_cast<float>(bits(std::bit_cast<std::uint32_t>(addend)));
  }

  static void append(const std::vector<double>& values, unsigned count, Element type, Codes& to) {
    for (unsigned i = 0; i < count; ++i) {
      const double value = i < values.size() ? values[i] : 0;
      const std::uint32_t code = type >= Element::kU8
                                     ? static_cast<int>(value)
                                     : numeric::narrow(number_of(type).format, value);
      to.push_back(type == Element::kTf32 ? code << numeric::kTf32Shift : code);
    }
  }
};

constexpr MatrixProduct kHalves{.k = 16};
constexpr MatrixProduct kByteFloats{.a_type = Element::kE5m2, .b_type = Element::kE5m2, .k = 32};
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

std::vector<double> repeated(unsigned count, double value) { return std::vector(count, value); }

/// Four groups of 16 that begin as given, each times 2^exponent.
OneDot four_groups(const std::array<std::vector<double>, 4>& a, std::array<int, 4> exponents) {
  OneDot dot{{.a_type = Element::kE2m1,
              .b_type = Element::kE2m1,
              .is_four_bit_kind = true,
              .k = 64,
              .scale_format = ScaleFormat::kUe8m0},
             repeated(64, 0),
             repeated(64, 1)};
  for (unsigned group = 0; group < 4; ++group) {
    std::ranges::copy(a[group], dot.a.begin() + group * kExactGroup);
    dot.a_scales.push_back(127 + exponents[group] / 2);
    dot.b_scales.push_back(127 + exponents[group] - exponents[group] / 2);
  }
  return dot;
}

TEST(DenseProduct, KeepsTwentyFiveBitsOfThirtyTwoProductsOfBytes) {
  EXPECT_EQ((OneDot{kByteFloats, repeated(32, 0x1p-12), repeated(32, 0x1p-13)}.plus(1)),
            1 + 0x1p-20F);
  EXPECT_EQ((OneDot{kByteFloats, repeated(32, 0x1p-13), repeated(32, -0x1p-13)}.plus(1)), 1);
}

TEST(DenseProduct, SurvivesASumThatNeedsThirtyThreeBits) {
  EXPECT_EQ((OneDot{kByteFloats, repeated(32, 1.75), repeated(32, -1.75)}.plus(-1)), -99);
}

TEST(DenseProduct, TruncatesAnF32AndRoundsAnF16) {
  EXPECT_EQ((OneDot{kHalves, {0x1.cp-12}, {0x1p-12}}.plus(1)), 1);
  OneDot half{kHalves, {0x1.8p-5}, {0x1p-6}};
  half.form.sum = Sum::kF16;
  EXPECT_EQ(half.bits(0xFFFF'3C00), 0x3C01U);
}

TEST(DenseProduct, ShiftsTheAddendBeforeItAligns) {
  OneDot dot{kHalves, {0x1p-14}, {0x1p-13}};
  dot.form.addend_shift = 4;
  EXPECT_EQ(dot.plus(1), 0x1p-4F + 0x1p-27F);
}

TEST(DenseProduct, GivesOneNanAndNoNegativeZero) {
  EXPECT_EQ((OneDot{kHalves, {kInfinity}, {0}}.bits(0)), 0x7FFF'FFFFU);
  EXPECT_EQ((OneDot{kHalves, {1}, {1}}.bits(0xFFC0'0001)), 0x7FFF'FFFFU);
  EXPECT_EQ((OneDot{kHalves, {-0.0}, {1}}.bits(0x8000'0000)), 0U);
  OneDot scaled = four_groups({}, {});
  EXPECT_EQ(scaled.bits(0x8000'0000), 0U);
  scaled.b_scales[2] = 0xFF;
  EXPECT_EQ(scaled.bits(0), 0x7FFF'FFFFU);
}

TEST(DenseProduct, OverflowsToInfinity) {
  const MatrixProduct form{.a_type = Element::kBf16, .b_type = Element::kBf16, .k = 16};
  EXPECT_EQ((OneDot{form, {0x1p100}, {-0x1p28}}.plus(0)), -kInfinity);
}

TEST(DenseProduct, IgnoresWhatASparseRowDoesNotSelect) {
  const MatrixProduct form{.a_type = Element::kTf32, .b_type = Element::kTf32, .k = 16};
  const OneDot dot{form, {2, 3}, {kNan, 5, 7, kInfinity}, {}, {}, {1, 2, 4, 6, 8, 10, 12, 14}};
  EXPECT_EQ(dot.plus(0), 31);
}

TEST(DenseProduct, SaturatesOnlyTheWholeSum) {
  const MatrixProduct form{
      .a_type = Element::kS8, .b_type = Element::kU8, .sum = Sum::kS32, .saturate = true, .k = 32};
  EXPECT_EQ((OneDot{form, {100, -101}, {200, 200}}.bits(INT32_MAX)), INT32_MAX - 200U);
  EXPECT_EQ((OneDot{form, {-1}, {255}}.bits(0x8000'0005)), 0x8000'0000U);
}

TEST(FourBitProduct, KeepsThirtyFiveBitsBelowTheLargestScale) {
  EXPECT_EQ(four_groups({{{6}, {-6}, {1}}}, {0, 0, -35}).plus(0), 0x1p-35F);
  EXPECT_EQ(four_groups({{{0.5}, {-0.5}, {1}}}, {0, 0, -36}).plus(0), 0);
}

TEST(FourBitProduct, AddsSixteenProductsBeforeItCutsThem) {
  EXPECT_EQ(four_groups({{{1}, {-1}, repeated(16, 1)}}, {0, 0, -39}).plus(0), 0x1p-35F);
  EXPECT_EQ(four_groups({{{1}, {-1}, repeated(8, 1), repeated(8, 1)}}, {0, 0, -39, -39}).plus(0),
            0);
}

TEST(FourBitProduct, AlignsToAGroupThatCancelsButNotToOneOfZeros) {
  EXPECT_EQ(four_groups({{{1, -1}, {1}}}, {0, -36}).plus(0), 0);
  EXPECT_EQ(four_groups({{{0}, {1}}}, {0, -36}).plus(0), 0x1p-36F);
}

TEST(FourBitProduct, HasNoPlaceBelowItsFloor) {
  EXPECT_EQ(four_groups({{{1}, {-1}}}, {-145, -174}).bits(0), 15U);
  EXPECT_EQ(four_groups({{{1}, {-1}}}, {-145, -175}).bits(0), 16U);
}

}  // namespace
}  // namespace gpusim::tensor_core
