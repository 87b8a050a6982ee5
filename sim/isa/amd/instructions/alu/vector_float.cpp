// Float arithmetic, and gfx1250's scalar copies of it. A double has more than twice the digits of
// the narrower formats, so their sums, products, quotients and roots are in effect rounded once.
// The hardware only approximates reciprocals, roots and transcendentals; these are the host's.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/core/numeric/half.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lane_table.h"

namespace gpusim::amd {
namespace {

using namespace alu;

constexpr U64 kQuietBit = U64{1} << 51;

bool is_f64(Lane x) { return x.format == numeric::kF64; }

/// An inexact sum gets an odd last bit, so that narrowing it rounds as the exact sum would.
double sum_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);
  const auto bits = std::bit_cast<U64>(sum);
  const U64 truncated = bits - ((bits ^ std::bit_cast<U64>(error)) >> 63);
  return std::bit_cast<double>(numeric::blend_wide(std::abs(error) > 0, truncated | 1, bits));
}

double fused(Lane x) {
  return is_f64(x) ? std::fma(x.fa(), x.fb(), x.fc()) : sum_to_odd(x.fa() * x.fb(), x.fc());
}

bool is_signalling(double value) {
  return std::isnan(value) && (std::bit_cast<U64>(value) & kQuietBit) == 0;
}

/// What a NaN does to a minimum or a maximum.
enum NanRule : unsigned { kNanLoses, kSignallingNanWins, kNanWins };

double extreme(Lane x, bool greatest, double a, double b) {
  if (x.is_plain_f32) {
    const auto [one, other] = std::pair{static_cast<float>(a), static_cast<float>(b)};
    const bool is_less = (one < other) | ((one == other) & (std::bit_cast<S32>(one) < 0));
    return numeric::blend_reals(is_less == greatest, other, one);
  }
  const auto wins = [&](double value) {
    return x.table == kNanWins
               ? std::isnan(value)
               : x.table == kSignallingNanWins && x.mode.is_ieee() && is_signalling(value);
  };
  if (wins(a) || wins(b)) return wins(a) ? a : b;
  if (std::isnan(a) || std::isnan(b)) return std::isnan(b) ? a : b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == greatest ? b : a;
}
double least(Lane x, double a, double b) { return extreme(x, false, a, b); }
double most(Lane x, double a, double b) { return extreme(x, true, a, b); }

double median(Lane x) {
  const double lower = least(x, x.fa(), x.fb());
  if (std::isnan(x.fa()) || std::isnan(x.fb()) || std::isnan(x.fc()))
    return least(x, lower, x.fc());
  return most(x, lower, least(x, most(x, x.fa(), x.fb()), x.fc()));
}

int division_scale(Lane x) { return is_f64(x) ? 128 : 64; }

/// Scales `a`, which is the denominator `b` or the numerator `c`, so that the steps of a division
/// meet no denormal. The flag says that the quotient will be scaled too.
double scale_for_division(Lane x) {
  x.flag_out = 0;
  const auto is_moderate = [](double value) {
    return std::abs(value) > 0x1p-40 && std::abs(value) < 0x1p40;
  };
  if (is_moderate(x.fb()) && is_moderate(x.fc())) return x.fa();
  if (x.fb() == 0 || x.fc() == 0) return -std::nan("");
  if (!std::isfinite(x.fb()) || !std::isfinite(x.fc())) return x.fa();
  const double smallest = std::ldexp(1.0, x.format.min_exponent());
  const auto is_tiny = [&](double value) { return std::abs(value) < smallest; };
  const auto only = [&](U64 scaled, int exponent) {
    x.flag_out = 1;
    return x.a == scaled ? std::ldexp(x.fa(), exponent) : x.fa();
  };
  const int scale = division_scale(x);
  if (std::ilogb(x.fc()) - std::ilogb(x.fb()) >= (is_f64(x) ? 768 : 96)) return only(x.b, scale);
  if (is_tiny(x.fb())) return std::ldexp(x.fa(), scale);
  const bool has_tiny_quotient = is_tiny(x.fc() / x.fb());
  if (is_tiny(1 / x.fb()))
    return has_tiny_quotient ? only(x.b, -scale) : std::ldexp(x.fa(), -scale);
  if (has_tiny_quotient) return only(x.c, scale);
  const bool has_tiny_numerator =
      std::ilogb(x.fc()) + x.format.bias() <= x.format.fraction_bits + 1;
  return has_tiny_numerator ? std::ldexp(x.fa(), scale) : x.fa();
}

/// The last step of a division, which undoes the scaling before it rounds.
double fuse_and_unscale(Lane x) {
  if (x.flag() == 0) return fused(x);
  if (std::abs(x.fc()) >= 1) return std::ldexp(fused(x), division_scale(x));
  if (!is_f64(x)) return std::ldexp(fused(x), -division_scale(x));
  return static_cast<double>(std::ldexp(std::fmal(x.fa(), x.fb(), x.fc()), -division_scale(x)));
}

/// The quotient `a` of `c` and `b`, unless they make a special case.
double fix_up_division(Lane x) {
  const double quotient = x.fc() / x.fb();
  // Half the smallest denormal. That of f64 is 0.
  const int vanishing = std::max(x.format.min_exponent() - x.format.fraction_bits - 1, -1023);
  const bool is_special = (quotient == 0) | !std::isfinite(quotient) | !std::isfinite(x.fa()) |
                          (std::abs(quotient) < std::bit_cast<double>(U64(vanishing + 1023) << 52));
  return numeric::blend_reals(is_special, quotient, std::copysign(x.fa(), quotient));
}

/// Exact at the multiples of a quarter turn.
double sine_of_turns(double turns) {
  const double near = std::remainder(turns, 1.0);
  const double folded = std::abs(near) > 0.25 ? std::copysign(0.5, near) - near : near;
  return folded == 0 && turns != 0 ? 0.0 : std::sin(2 * std::numbers::pi * folded);
}

/// 53 bits of 2/pi at their own weight: segment `b` of those that matter in reducing the angle `a`.
double segment_of_two_over_pi(Lane x) {
  constexpr std::array<U64, 19> kFraction{
      0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
      0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
      0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
      0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
      0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};
  const int exponent = static_cast<int>(x.a >> 52 & 2047);
  const unsigned first = x.b % 32 * 53 + std::max(exponent - 1077, 0);
  U64 bits = 0;
  for (unsigned at = first; at < first + 53; ++at)
    bits = bits << 1 | (at / 64 < kFraction.size() && has_lane(kFraction[at / 64], 63 - at % 64));
  // That of the largest angles is scaled up, so as not to be denormal.
  return std::ldexp(static_cast<double>(bits),
                    (exponent >= 1968 ? 128 : 0) - 53 - static_cast<int>(first));
}

/// The table says whether the elements are bf16.
double dot2(Lane x) {
  const Type type = x.table != 0 ? kBf16 : kF16;
  const auto product = [&](unsigned shift) {
    return widen(type, x.a >> shift & 0xFFFF) * widen(type, x.b >> shift & 0xFFFF);
  };
  return product(0) + product(16) + x.fc();
}

void add_basic(Table& table) {
  const auto add = [&](const std::string& name, LaneFunction function) {
    table.add("v_" + name, {kF16, kF32, kF64}, kBinary, 0, function);
    table.add("v_pk_" + name, {kF16, kF32}, kBinary, kPacked, function);
    table.add("v_pk_" + name, {kBf16}, kBinary, kPacked | kOn1250, function);
    table.add("s_" + name, {kF16, kF32}, kBinary, kScalarOn1250, function);
  };
  add("add_#", often_f32([](Lane x) { return x.fa() + x.fb(); }));
  add("mul_#", often_f32([](Lane x) { return x.fa() * x.fb(); }));
  const auto difference = often_f32([](Lane x) { return x.fa() - x.fb(); });
  table.add("v_sub_#", {kF16, kF32}, kBinary, 0, difference);
  table.add("s_sub_#", {kF16, kF32}, kBinary, kScalarOn1250, difference);
  table.add("v_subrev_#", {kF16, kF32}, kBinary, 0,
            often_f32([](Lane x) { return x.fb() - x.fa(); }));
  table.add("v_mul_legacy_#|v_mul_dx9_zero_#", {kF32}, kBinary, 0,
            [](Lane x) { return x.fa() == 0 || x.fb() == 0 ? 0.0 : x.fa() * x.fb(); });
  const auto scaled = [](Lane x) { return std::ldexp(x.fa(), static_cast<int>(x.sb())); };
  table.add("v_ldexp_#", {kF32, kF64}, {kEach, kEach, kI32}, 0, scaled);
  table.add("v_ldexp_f16", {kF16, kF16, kI16}, 0, scaled);
}

void add_fused(Table& table) {
  const auto fma = often_f32([](Lane x) -> double {
    return x.is_plain_f32 ? std::fma(float(x.fa()), float(x.fb()), float(x.fc())) : fused(x);
  });
  table.add("v_fma_#", {kF16, kF32, kF64}, kTernary, 0, fma);
  table.add("v_fmamk_#|v_fmaak_#", {kF32}, kTernary, 0, fma);
  table.add("v_fmamk_#|v_fmaak_#", {kF16, kF64}, kTernary, kOn1250, fma);
  table.add("v_fmac_#", {kF32, kF64}, kTernary, kAccumulates, fma);
  table.add("v_fmac_#", {kF16}, kTernary, kAccumulates | kOn1250, fma);
  table.add("v_pk_fma_#", {kF16, kF32}, kTernary, kPacked, fma);
  table.add("v_pk_fma_#", {kBf16}, kTernary, kPacked | kOn1250, fma);
  table.add("v_pk_fmac_#", {kF16}, kTernary, kPacked | kAccumulates, fma);
  table.add("s_fmamk_#|s_fmaak_#", {kF32}, kTernary, kScalarOn1250, fma);
  table.add("s_fmac_#", {kF16, kF32}, kTernary, kScalarOn1250 | kAccumulates, fma);

  // The mixed forms round to f32 first.
  const auto mixed = [](Lane x) -> double { return static_cast<float>(fused(x)); };
  table.add("v_fma_mix_f32", {kF32, kF16, kF16, kF16}, kMixed, mixed);
  table.add("v_fma_mix_f32_bf16", {kF32, kBf16, kBf16, kBf16}, kMixed | kOn1250, mixed);
  for (const Type type : {kF16, kBf16}) {
    const unsigned options = type == kF16 ? kMixed : kMixed | kOn1250;
    table.add("v_fma_mixlo_#", {type}, kTernary, options, mixed);
    table.add("v_fma_mixhi_#", {type}, kTernary, options | kHighHalf, mixed);
  }

  constexpr Shape kDot{kF32, kU32, kU32, kF32};
  const auto dot = [](Lane x) { return dot2(x); };
  table.add("v_dot2_f32_f16", kDot, kOnGfx9, dot);
  table.add("v_dot2c_f32_f16", kDot, kOnGfx9 | kAccumulates, dot);
  table.add("v_dot2_f32_bf16", kDot, kOn950, dot, 1);
  table.add("v_dot2c_f32_bf16", kDot, kOn950 | kAccumulates, dot, 1);
}

void add_division(Table& table) {
  table.add("v_div_scale_#", {kF32, kF64}, kTernary, kWritesFlags | kKeepsDenormals,
            [](Lane x) { return scale_for_division(x); });
  table.add("v_div_fmas_#", {kF32, kF64}, kTernary, kReadsFlags | kKeepsDenormals,
            [](Lane x) { return fuse_and_unscale(x); });
  table.add("v_div_fixup_#", {kF16, kF32, kF64}, kTernary, 0,
            often_f32([](Lane x) { return fix_up_division(x); }));
}

void add_float_extremes(Table& table) {
  const auto add = [&](const std::string& name, LaneFunction of_two, LaneFunction of_three) {
    const std::string old = name.substr(0, 3);
    table.add("v_" + old + "_#", {kF16, kF32, kF64}, kBinary, kOnGfx9, of_two, kSignallingNanWins);
    table.add("v_pk_" + old + "_#", {kF16}, kBinary, kOnGfx9 | kPacked, of_two, kSignallingNanWins);
    table.add("v_" + old + "3_#", {kF16, kF32}, kTernary, kOnGfx9, of_three, kSignallingNanWins);
    table.add("v_pk_" + old + "_num_#", {kBf16}, kBinary, kOn1250 | kPacked, of_two, kNanLoses);
    for (const NanRule rule : {kNanLoses, kNanWins}) {
      const std::string two = rule == kNanWins ? name + "_#" : old + "_num_#";
      const std::string three = rule == kNanWins ? name + "3_#" : old + "3_num_#";
      const unsigned newer = rule == kNanWins ? kNotOn942 : kOn1250;
      table.add("v_" + two, {kF16, kF32, kF64}, kBinary, kOn1250, of_two, rule);
      table.add("s_" + two, {kF16, kF32}, kBinary, kScalarOn1250, of_two, rule);
      table.add("v_pk_" + two, {kF16}, kBinary, kOn1250 | kPacked, of_two, rule);
      table.add("v_" + three, {kF16}, kTernary, kOn1250, of_three, rule);
      table.add("v_" + three, {kF32}, kTernary, newer, of_three, rule);
      table.add("v_pk_" + three, {kF16}, kTernary, newer | kPacked, of_three, rule);
    }
  };
  add("minimum", often_f32([](Lane x) { return least(x, x.fa(), x.fb()); }),
      often_f32([](Lane x) { return least(x, least(x, x.fa(), x.fb()), x.fc()); }));
  add("maximum", often_f32([](Lane x) { return most(x, x.fa(), x.fb()); }),
      often_f32([](Lane x) { return most(x, most(x, x.fa(), x.fb()), x.fc()); }));
  const auto middle = [](Lane x) { return median(x); };
  const auto min_max = [](Lane x) { return most(x, least(x, x.fa(), x.fb()), x.fc()); };
  const auto max_min = [](Lane x) { return least(x, most(x, x.fa(), x.fb()), x.fc()); };
  table.add("v_med3_#", {kF16, kF32}, kTernary, kOnGfx9, middle, kSignallingNanWins);
  table.add("v_med3_num_#", {kF16, kF32}, kTernary, kOn1250, middle, kNanLoses);
  table.add("v_minmax_num_#", {kF16, kF32}, kTernary, kOn1250, min_max, kNanLoses);
  table.add("v_maxmin_num_#", {kF16, kF32}, kTernary, kOn1250, max_min, kNanLoses);
  table.add("v_minimummaximum_#", {kF16, kF32}, kTernary, kOn1250, min_max, kNanWins);
  table.add("v_maximumminimum_#", {kF16, kF32}, kTernary, kOn1250, max_min, kNanWins);
}

void add_parts(Table& table) {
  const auto add = [&](const std::string& name, LaneFunction function) {
    table.add("v_" + name, {kF16, kF32, kF64}, kUnary, 0, function);
    table.add("s_" + name, {kF16, kF32}, kUnary, kScalarOn1250, function);
  };
  add("trunc_#", [](Lane x) { return std::trunc(x.fa()); });
  add("floor_#", [](Lane x) { return std::floor(x.fa()); });
  add("ceil_#", [](Lane x) { return std::ceil(x.fa()); });
  add("rndne_#", often_f32([](Lane x) { return std::nearbyint(x.fa()); }));
  table.add("v_fract_#", {kF16, kF32, kF64}, kUnary, 0, [](Lane x) {
    return std::min(x.fa() - std::floor(x.fa()), numeric::widen(x.format, x.format.one() - 1));
  });
  table.add("v_frexp_mant_#", {kF16, kF32, kF64}, kUnary, 0, [](Lane x) {
    int exponent = 0;
    return std::frexp(x.fa(), &exponent);
  });
  const auto exponent = [](Lane x) {
    return std::isfinite(x.fa()) && x.fa() != 0 ? std::ilogb(x.fa()) + 1 : 0;
  };
  table.add("v_frexp_exp_i32_#", {kF32, kF64}, {kI32, kEach}, 0, exponent);
  table.add("v_frexp_exp_i16_f16", {kI16, kF16}, 0, exponent);
}

void add_transcendentals(Table& table) {
  enum Also { kNothing, kAsScalar, kAsScalarAndF64 };
  const auto add = [&](const std::string& name, Also also, LaneFunction function) {
    table.add("v_" + name, {kF16, kF32}, kUnary, also == kNothing ? 0 : unsigned{kFlushesF32},
              function);
    table.add("v_" + name, {kBf16}, kUnary, kOn1250, function);
    if (also != kNothing)
      table.add("v_s_" + name, {kF16, kF32}, kUnary, kFlushesF32 | kScalarOn1250, function);
    if (also == kAsScalarAndF64) table.add("v_" + name, {kF64}, kUnary, 0, function);
  };
  const auto reciprocal = often_f32([](Lane x) { return 1 / x.fa(); });
  add("rcp_#", kAsScalarAndF64, reciprocal);
  add("sqrt_#", kAsScalarAndF64, often_f32([](Lane x) { return std::sqrt(x.fa()); }));
  add("rsq_#", kAsScalarAndF64, often_f32([](Lane x) { return 1 / std::sqrt(x.fa()); }));
  add("exp_#", kAsScalar, often_f32([](Lane x) { return std::exp2(x.fa()); }));
  add("log_#", kAsScalar, [](Lane x) { return std::log2(x.fa()); });
  add("sin_#", kNothing, [](Lane x) { return sine_of_turns(x.fa()); });
  add("cos_#", kNothing, [](Lane x) { return sine_of_turns(std::remainder(x.fa(), 1.0) + 0.25); });
  table.add("v_trig_preop_f64", {kF64, kF64, kU32}, 0,
            [](Lane x) { return segment_of_two_over_pi(x); });
  table.add("v_rcp_iflag_f32", {kF32, kF32}, kFlushesF32, reciprocal);
  table.add("v_tanh_#", {kF16, kBf16, kF32}, kUnary, kOn1250,
            [](Lane x) { return std::tanh(x.fa()); });
}

}  // namespace

Forms vector_float_forms() {
  Table table;
  add_basic(table);
  add_fused(table);
  add_division(table);
  add_float_extremes(table);
  add_parts(table);
  add_transcendentals(table);
  return std::move(table.forms);
}

}  // namespace gpusim::amd
