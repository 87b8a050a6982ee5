#include "ref/conversion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace gpusim::ref {
namespace {

struct NarrowFloat {
  std::string_view name;
  unsigned exponent_bits;
  unsigned fraction_bits;
  unsigned largest;  ///< The code of the largest finite value.
  bool has_infinity = false;
  bool has_sign = true;

  unsigned all_ones() const { return (1U << (exponent_bits + fraction_bits)) - 1; }
  unsigned sign_bit() const { return has_sign ? all_ones() + 1 : 0; }

  /// As if no code were special. ue8m0 has no subnormal values, and no zero.
  double magnitude(unsigned code) const {
    const int field = static_cast<int>(code >> fraction_bits);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const double fraction =
        static_cast<double>(code % (1U << fraction_bits)) / (1U << fraction_bits);
    if (field == 0 && has_sign) return std::ldexp(fraction, 1 - bias);
    return std::ldexp(1 + fraction, field - bias);
  }
};

const NarrowFloat& narrow_float(std::string_view name) {
  static constexpr std::array<NarrowFloat, 8> kAll{{{"f16", 5, 10, 0x7BFF, true},
                                                    {"bf16", 8, 7, 0x7F7F, true},
                                                    {"e5m2", 5, 2, 0x7B, true},
                                                    {"e4m3", 4, 3, 0x7E},
                                                    {"e3m2", 3, 2, 0x1F},
                                                    {"e2m3", 2, 3, 0x1F},
                                                    {"e2m1", 2, 1, 0x7},
                                                    {"ue8m0", 8, 0, 0xFE, false, false}}};
  const auto* found = std::ranges::find(kAll, name, &NarrowFloat::name);
  if (found == kAll.end()) throw std::invalid_argument("there is no such narrow float");
  return *found;
}

/// The code of the largest finite magnitude that is at most `magnitude`, or else 0.
unsigned code_below(const NarrowFloat& type, double magnitude) {
  unsigned code = 0;
  for (unsigned step = 1U << 15; step != 0; step /= 2) {
    if (code + step <= type.largest && type.magnitude(code + step) <= magnitude) code += step;
  }
  return code;
}

}  // namespace

unsigned packed_width(std::string_view type) {
  return type == "e2m1" ? 4 : type.ends_with("16") ? 16 : 8;
}

double value_of(std::string_view type, unsigned code) {
  const NarrowFloat& from = narrow_float(type);
  const unsigned unsigned_code = code & from.all_ones();
  double magnitude = from.magnitude(unsigned_code);
  if (unsigned_code > from.largest)
    magnitude = from.has_infinity && unsigned_code == from.largest + 1 ? INFINITY : NAN;
  return (code & from.sign_bit()) != 0 ? -magnitude : magnitude;
}

unsigned convert(const Conversion& to, double value, std::optional<double> chance) {
  const NarrowFloat& type = narrow_float(to.type);
  if (std::isnan(value)) return type.all_ones();
  if (to.relu && std::signbit(value)) return 0;
  const unsigned below = code_below(type, std::abs(value));
  const double dropped = (std::abs(value) - type.magnitude(below)) /
                         (type.magnitude(below + 1) - type.magnitude(below));
  // Only ue8m0 rounds up, and it has no sign.
  const bool goes_up =
      std::isinf(value) ||
      (chance                              ? dropped >= 1 - *chance
       : to.rounding == Rounding::kNearest ? dropped > 0.5 || (dropped == 0.5 && below % 2 == 1)
                                           : to.rounding == Rounding::kUp && dropped > 0);
  const unsigned code = std::min(below + (goes_up ? 1 : 0), type.largest + (to.saturate ? 0 : 1));
  return code | (std::signbit(value) ? type.sign_bit() : 0);
}

std::vector<double> chances_from(std::string_view type, std::uint32_t random) {
  // The binary fraction whose digits are these bits of the operand.
  const auto fraction = [&](const std::vector<unsigned>& bits) {
    double chance = 0;
    for (std::size_t i = 0; i < bits.size(); ++i)
      chance += std::ldexp(random >> bits[i] & 1, -1 - static_cast<int>(i));
    return chance;
  };
  std::vector<double> chances;
  for (const unsigned half : {1, 0}) {
    std::vector<unsigned> bits;
    for (unsigned i = type == "f16" ? 13 : 16; i-- > 0;)
      bits.push_back(type == "e2m1" ? 8 * half + i % 8 + i / 8 * 16 : 16 * half + i);
    if (packed_width(type) < 16) chances.push_back(fraction({bits.rbegin(), bits.rend()}));
    chances.push_back(fraction(bits));
  }
  return chances;
}

}  // namespace gpusim::ref
