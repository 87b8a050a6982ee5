#include "hwcheck/families/error_bounds.h"

#include <cmath>
#include <numbers>

#include "hwcheck/families/numbers.h"

namespace gpusim::hwcheck {
namespace {

using numeric::FloatFormat;

Tolerance relative(double power) { return {.rtol = std::exp2(power)}; }
Tolerance absolute(double power) { return {.atol = std::exp2(power)}; }

/// An ulp stops shrinking among the subnormals.
Tolerance ulps(FloatFormat format, double count) {
  return {std::ldexp(count, -format.fraction_bits), count * widen(format, 1)};
}

/// Within the bound of a limit, a quotient may or may not overflow, or be flushed.
bool is_clear_of_limits(double a, double b) {
  const auto is_near = [&](double limit) {
    return std::abs(std::abs(a / b) / limit - 1) < 0x1p-21;
  };
  return !is_near(0x1p128) && !is_near(0x1p-126);
}

bool suits_fast_division(double a, double b) {
  return is_clear_of_limits(a, b) && (b == 0 || !(std::abs(b) < 0x1p-126));
}

template <int kHalfTurns>
bool is_within_half_turns(double a, double /*b*/) {
  return !std::isfinite(a) || std::abs(a) <= kHalfTurns * std::numbers::pi;
}

template <bool kWanted>
bool is_near_one(double a, double /*b*/) {
  return (a > 0.5 && a < 2) == kWanted;
}

Tolerance on_halves(const Mnemonic& op, FloatFormat format) {
  const bool is_f16 = format == numeric::kF16;
  if (op.has("tanh")) return absolute(is_f16 ? -10.987 : -8);
  // No relative bound can hold for a subnormal result.
  return {relative(is_f16 ? -9.9 : -7).rtol, ulps(format, 1).atol};
}

}  // namespace

std::optional<ErrorBound> error_bound(Dice& dice, const Mnemonic& op) {
  if (!op.has_any({"approx", "full"})) return std::nullopt;
  const FloatFormat format = types_in(op).at(0).format.value();
  if (format.width() == 16) return {{on_halves(op, format)}};
  // The manual has no bound for f64. This is one unit in the last place that is computed.
  if (format == numeric::kF64) return {{relative(op.has("ftz") ? -20 : -52)}};
  if (op.has("div")) {
    return {{ulps(format, 2), op.has("full") ? is_clear_of_limits : suits_fast_division}};
  }
  if (op.has_any({"sin", "cos"})) {
    return dice.pick<ErrorBound>(
        {{absolute(-20.5), is_within_half_turns<2>}, {absolute(-14.7), is_within_half_turns<100>}});
  }
  if (op.has("lg2")) {
    return dice.pick<ErrorBound>(
        {{relative(-22), is_near_one<false>}, {absolute(-22), is_near_one<true>}});
  }
  if (op.has_any({"rcp", "ex2"})) return {{ulps(format, op.has("rcp") ? 1 : 2)}};
  return {{relative(op.has("sqrt") ? -23 : op.has("rsqrt") ? -22.9 : -11)}};
}

}  // namespace gpusim::hwcheck
