#include "ref/dot_product.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

#include "ref/types.h"

namespace gpusim::ref {
namespace {

/// The value `digits` * 2^(`exponent` - `point`), where `exponent` is the one that is encoded.
struct Scaled {
  std::int64_t digits = 0;  ///< Of an infinity, its sign.
  int exponent = 0;
  int point = 0;
  bool infinite = false;
  bool nan = false;
  bool aligns = digits != 0;  ///< Whether its exponent counts when a sum is aligned.

  friend Scaled operator*(const Scaled& x, const Scaled& y) {
    const std::int64_t digits = x.digits * y.digits;
    const bool infinite = x.infinite || y.infinite;
    return {digits,
            x.exponent + y.exponent,
            x.point + y.point,
            infinite,
            x.nan || y.nan || (infinite && digits == 0),
            x.aligns && y.aligns};
  }
};

enum class TopExponent : std::uint8_t { kIsSpecial, kEndsInNan, kIsOrdinary };

Scaled scaled_from_fields(std::uint32_t bits, int exponent_bits, int point, TopExponent top) {
  const int all_ones = (1 << exponent_bits) - 1;
  const int one = 1 << point;
  const int fraction = static_cast<int>(bits % one);
  const int field = static_cast<int>(bits >> point) & all_ones;
  const std::int64_t sign = (bits >> (point + exponent_bits) & 1) != 0 ? -1 : 1;
  if (field == all_ones && top == TopExponent::kIsSpecial) {
    return {.digits = sign, .infinite = true, .nan = fraction != 0};
  }
  if (field == all_ones && top == TopExponent::kEndsInNan && fraction == one - 1) {
    return {.nan = true};
  }
  return {sign * (field == 0 ? fraction : one + fraction), std::max(field, 1) - all_ones / 2,
          point};
}

using Reader = Scaled (*)(std::uint32_t bits);

template <int ExponentBits, int Point, TopExponent Top, int Shift = 0>
Scaled read_float(std::uint32_t bits) {
  return scaled_from_fields(bits >> Shift, ExponentBits, Point, Top);
}

Scaled read_ue4m3(std::uint32_t bits) {
  return scaled_from_fields(bits % 128, 4, 3, TopExponent::kEndsInNan);
}

Scaled read_ue8m0(std::uint32_t bits) {
  const auto byte = static_cast<std::uint8_t>(bits);
  return {.digits = 1, .exponent = byte - 127, .nan = byte == 255};
}

template <class Byte>
Scaled read_integer(std::uint32_t bits) {
  return {static_cast<Byte>(bits)};
}

Reader reader_of(std::string_view type) {
  using enum TopExponent;
  if (type == "f16") return read_float<5, 10, kIsSpecial>;
  if (type == "f32") return read_float<8, 23, kIsSpecial>;
  if (type == "bf16") return read_float<8, 7, kIsSpecial>;
  if (type == "tf32") return read_float<8, 10, kIsSpecial, 13>;
  if (type == "e5m2") return read_float<5, 2, kIsSpecial>;
  if (type == "e4m3") return read_float<4, 3, kEndsInNan>;
  if (type == "e3m2") return read_float<3, 2, kIsOrdinary>;
  if (type == "e2m3") return read_float<2, 3, kIsOrdinary>;
  if (type == "e2m1") return read_float<2, 1, kIsOrdinary>;
  if (type == "ue4m3") return read_ue4m3;
  if (type == "ue8m0") return read_ue8m0;
  if (type == "u8") return read_integer<std::uint8_t>;
  if (type == "s8") return read_integer<std::int8_t>;
  throw std::invalid_argument("the tensor core has no such type");
}

/// Toward zero.
std::int64_t times_power_of_two(std::int64_t digits, int power) {
  if (digits == 0 || power < -62) return 0;
  return power >= 0 ? digits * (std::int64_t{1} << power) : digits / (std::int64_t{1} << -power);
}

/// Of `digits` * 2^`power`. An f32 rounds toward zero, and an f16 to nearest even.
std::uint32_t result_bits(bool half, std::int64_t digits, int power) {
  const int point = half ? 10 : 23;
  const int bias = half ? 15 : 127;
  const std::int64_t size = std::abs(digits);
  if (size == 0) return 0;
  const int length = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)));
  const int exponent = std::max(power + length - 1, 1 - bias);
  const int shift = power - (exponent - point);
  std::int64_t kept = times_power_of_two(size, shift);
  if (half && shift < 0) {
    const std::int64_t twice_rest = 2 * (size - times_power_of_two(kept, -shift));
    const std::int64_t unit = times_power_of_two(1, -shift);
    if (twice_rest > unit || (twice_rest == unit && kept % 2 == 1)) ++kept;
  }
  if (kept == 0) return 0;
  const std::int64_t infinity = std::int64_t{2 * bias + 1} << point;
  const std::int64_t bits = std::min((std::int64_t{exponent + bias - 1} << point) + kept, infinity);
  return static_cast<std::uint32_t>(bits) | (digits < 0 ? (half ? 0x8000U : 0x80000000U) : 0);
}

std::uint32_t fused_step(const std::vector<Scaled>& terms, bool half, int kept_bits, int exponent) {
  bool nan = false, plus_infinity = false, minus_infinity = false;
  for (const Scaled& term : terms) {
    nan |= term.nan;
    plus_infinity |= term.infinite && term.digits > 0;
    minus_infinity |= term.infinite && term.digits < 0;
    if (term.aligns) exponent = std::max(exponent, term.exponent);
  }
  if (nan || (plus_infinity && minus_infinity)) return half ? 0x7FFF : 0x7FFFFFFF;
  if (plus_infinity || minus_infinity) return result_bits(half, plus_infinity ? 1 : -1, 128);
  const int last_place = exponent - kept_bits;
  std::int64_t sum = 0;
  for (const Scaled& term : terms) {
    sum += times_power_of_two(term.digits, term.exponent - term.point - last_place);
  }
  return result_bits(half, sum, last_place);
}

std::vector<Scaled> element_products(const DotProduct& dot) {
  const Reader a = reader_of(dot.a_type);
  const Reader b = reader_of(dot.b_type);
  std::vector<Scaled> products(dot.a.size());
  for (std::size_t k = 0; k < products.size(); ++k)
    products[k] = Scaled{dot.negate ? -1 : 1} * a(dot.a[k]) * b(dot.b.at(k));
  return products;
}

/// Each covers an equal share of the products.
std::vector<Scaled> scale_products(const DotProduct& dot) {
  if (dot.scale_type.empty()) return {Scaled{1}};
  const Reader scale = reader_of(dot.scale_type);
  std::vector<Scaled> products(dot.a_scales.size());
  for (std::size_t block = 0; block < products.size(); ++block)
    products[block] = scale(dot.a_scales[block]) * scale(dot.b_scales.at(block));
  return products;
}

/// The exact sum of 16 products of e2m1, in quarters. It aligns even if they cancel.
Scaled sum_of_sixteen(const std::vector<Scaled>& products, std::size_t first) {
  Scaled sum{.point = 2};
  for (std::size_t k = first; k < first + 16; ++k) {
    const Scaled& product = products.at(k);
    sum.digits += times_power_of_two(product.digits, product.exponent);
    sum.aligns |= product.aligns;
  }
  return sum;
}

std::uint32_t integer_dot(const DotProduct& dot) {
  std::int64_t sum = static_cast<std::int32_t>(dot.c);
  for (const Scaled& product : element_products(dot)) sum += product.digits;
  if (dot.saturate) sum = std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX);
  return static_cast<std::uint32_t>(sum);
}

std::uint32_t as_f16(std::string_view type, std::uint32_t bits) {
  const Scaled value = reader_of(type)(bits);
  if (value.nan) return 0x7FFF;
  return result_bits(true, value.digits, value.infinite ? 16 : value.exponent - value.point);
}

}  // namespace

std::uint32_t native_dot(const DotProduct& dot) {
  if (dot.d_type == "s32") return integer_dot(dot);
  std::vector terms{reader_of(dot.d_type)(dot.c) * Scaled{1, -static_cast<int>(dot.c_shift)}};
  const std::vector<Scaled> products = element_products(dot);
  const std::vector<Scaled> scales = scale_products(dot);
  const std::size_t share = products.size() / scales.size();
  for (std::size_t k = 0; k < products.size(); k += dot.four_bit_kind ? 16 : 1) {
    terms.push_back((dot.four_bit_kind ? sum_of_sixteen(products, k) : products[k]) *
                    scales[k / share]);
  }
  if (dot.four_bit_kind) return fused_step(terms, false, 35, -139);
  const bool half = dot.d_type == "f16";
  return fused_step(terms, half, 25, half ? -21 : -133);
}

std::uint32_t expanded_dot(const DotProduct& dot) {
  std::uint32_t sum = 0;
  for (const unsigned pair : {0, 1}) {
    DotProduct step{.a_type = "f16", .b_type = "f16", .d_type = dot.d_type, .c = sum};
    for (std::size_t k = 0; k < dot.a.size(); ++k) {
      if (k / 2 % 2 != pair) continue;
      step.a.push_back(as_f16(dot.a_type, dot.a[k]));
      step.b.push_back(as_f16(dot.b_type, dot.b[k]));
    }
    sum = native_dot(step);
  }
  // Rounding twice is harmless here, since each wider type has more than twice the bits.
  const Type type = dot.d_type == "f16" ? kF16 : kF32;
  const double total = to_number(type, sum) + to_number(type, dot.c & type.all_ones());
  return std::isnan(total) ? type.sign_bit() - 1 : from_number(type, total);
}

}  // namespace gpusim::ref
