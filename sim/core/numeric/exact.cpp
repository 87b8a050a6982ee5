#include "sim/core/numeric/exact.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace gpusim::numeric {
namespace {

using Wide = __uint128_t;

/// As Unpacked, with room for a product.
struct Term {
  bool negative;
  Wide significand;
  int exponent;
};

bool is_ordinary(double value) { return std::isfinite(value) && value != 0; }

/// An ordinary number with its leading one at bit 52, even if it is subnormal.
Term normalized(double value) {
  const Unpacked parts = unpack(kF64, std::bit_cast<std::uint64_t>(value));
  const int shift = std::countl_zero(parts.significand) - kF64.exponent_bits;
  return {parts.negative, parts.significand << shift, parts.exponent - shift};
}

/// `term` in units of 2^`exponent`. The lowest bit records whether any were lost.
Term rescaled(Term term, int exponent) {
  const int shift = exponent - term.exponent;
  if (shift <= 0) return {term.negative, term.significand << -shift, exponent};
  const Wide kept = shift < 128 ? term.significand >> shift : 0;
  const bool lost = shift >= 128 || kept << shift != term.significand;
  return {term.negative, kept | (lost ? 1 : 0), exponent};
}

std::uint64_t rounded(FloatFormat format, Rounding rounding, Term term) {
  const auto high = static_cast<std::uint64_t>(term.significand >> 64);
  term = rescaled(term, term.exponent + static_cast<int>(std::bit_width(high)));
  return pack(format, {term.negative, static_cast<std::uint64_t>(term.significand), term.exponent},
              rounding);
}

std::uint64_t cancelled(FloatFormat format, Rounding rounding) {
  return rounding == Rounding::kDown ? format.sign_bit() : 0;
}

}  // namespace

std::uint64_t fused_multiply_add(FloatFormat format, Rounding rounding, double a, double b,
                                 double c) {
  if (!is_ordinary(a) || !is_ordinary(b)) {
    const double product = a * b;
    if (product == 0 && c == 0 && std::signbit(product) != std::signbit(c)) {
      return cancelled(format, rounding);
    }
    return narrow(format, product + c, rounding);
  }
  if (!std::isfinite(c)) return narrow(format, c);

  const Term x = normalized(a);
  const Term y = normalized(b);
  Term large{x.negative != y.negative, x.significand * y.significand, x.exponent + y.exponent};
  if (c == 0) return rounded(format, rounding, large);

  // The larger term moves up to about bit 125. The other loses bits only if it is far smaller.
  Term small = normalized(c);
  const int exponent = std::max(large.exponent + 105, small.exponent + 52) - 125;
  large = rescaled(large, exponent);
  small = rescaled(small, exponent);
  if (large.significand < small.significand) std::swap(large, small);
  large.significand += large.negative == small.negative ? small.significand : -small.significand;
  return large.significand == 0 ? cancelled(format, rounding) : rounded(format, rounding, large);
}

std::uint64_t divide(FloatFormat format, Rounding rounding, double a, double b) {
  if (!is_ordinary(a) || !is_ordinary(b)) return narrow(format, a / b);
  constexpr int kExtraBits = 60;
  const Term x = normalized(a);
  const Term y = normalized(b);
  const Wide dividend = x.significand << kExtraBits;
  const Wide quotient = dividend / y.significand | (dividend % y.significand != 0 ? 1 : 0);
  return rounded(format, rounding,
                 {x.negative != y.negative, quotient, x.exponent - y.exponent - kExtraBits});
}

std::uint64_t square_root(FloatFormat format, Rounding rounding, double a) {
  if (!is_ordinary(a) || a < 0) return narrow(format, std::sqrt(a));
  Term square = normalized(a);
  square = rescaled(square, (square.exponent - 60) & ~1);
  // The host's root is right to 53 of these 57 bits, and a Newton step leaves it at most 1 over.
  Wide root = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(square.significand)));
  root = (root + square.significand / root) / 2;
  if (root * root > square.significand) --root;
  const Wide inexact = root * root != square.significand ? 1 : 0;
  return rounded(format, rounding, {false, root | inexact, square.exponent / 2});
}

}  // namespace gpusim::numeric
