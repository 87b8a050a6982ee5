#include "hwcheck/families/numbers.h"

#include <cmath>

#include "hwcheck/fuzz/edges.h"
#include "sim/formats/trace/elements.h"
#include "sim/isa/ptx/type.h"

namespace gpusim::hwcheck {
namespace {

using numeric::FloatFormat;
using U64 = std::uint64_t;

/// Bits that end in a run of zeros or ones, so that dropping some is a tie or nearly one.
U64 with_even_tail(Dice& dice, unsigned width) {
  const U64 tail = (U64{1} << dice.below(width)) - 1;
  const U64 bits = dice.bits() >> (64 - width);
  return dice.one_in(3) ? bits | tail : bits & ~tail;
}

U64 nudged(Dice& dice, U64 bits) { return bits + dice.pick({0, 0, 1, -1}); }

U64 hard_integer(Dice& dice, unsigned width) {
  enum Kind { kEdge, kSmall, kPowerOfTwo, kRun, kEdgeBytes, kKinds };
  U64 value = 0;
  switch (dice.below(kKinds)) {
    case kEdge:
      return edge_value(dice, {"b", width});
    case kSmall:
      value = dice.below(70);
      break;
    case kPowerOfTwo:
      value = nudged(dice, U64{1} << dice.below(width));
      break;
    case kRun:
      value = with_even_tail(dice, width);
      value >>= dice.one_in(2) ? dice.below(width) : 0;
      break;
    default:
      for (unsigned at = 0; at < width; at += 8) value |= U64(edge_value(dice, ref::kB8)) << at;
  }
  return dice.one_in(3) ? -value : value;
}

double limit_of(Dice& dice, FloatFormat format) {
  return widen(format, dice.pick({U64{1}, format.min_normal(), format.max_finite()}));
}

/// Where some type, of floats or integers, runs out.
double any_limit(Dice& dice) {
  if (dice.one_in(3)) return std::ldexp(1, dice.pick({7, 8, 15, 16, 31, 32, 63, 64}));
  return limit_of(dice, dice.pick({numeric::kE4m3, numeric::kE5m2, numeric::kF16, numeric::kBf16,
                                   numeric::kTf32, numeric::kF32}));
}

U64 hard_magnitude(Dice& dice, FloatFormat format) {
  enum Kind { kEdge, kNearOne, kWhole, kAnywhere, kNearLimit, kSpecial, kKinds };
  const auto scaled = [&](std::int64_t low, std::int64_t high) {
    const U64 power = format.one() + dice.between(low, high) * format.min_normal();
    return power + with_even_tail(dice, format.fraction_bits);
  };
  switch (dice.below(kKinds)) {
    case kEdge:
      return edge_value(dice, {"f", format.width(), format.fraction_bits});
    case kNearOne:
      return scaled(-2, 1);
    case kWhole:
      return scaled(-1, dice.pick({8, 24, 64}));
    case kAnywhere:
      return scaled(-format.bias(), format.bias());
    case kNearLimit: {
      const U64 limit = narrow(format, any_limit(dice));
      const U64 step = U64{1} << dice.below(format.fraction_bits + 2);
      return nudged(dice, limit + dice.pick({U64{0}, step, -step}));
    }
    default:
      // The last is the NaN that a tensor copy fills in, which fma.oob looks for.
      return dice.pick({U64{0}, format.one(), format.infinity(), format.nan() - 8});
  }
}

U64 related_float(Dice& dice, FloatFormat format, const std::vector<U64>& earlier) {
  const double a = widen(format, earlier[0]);
  const double so_far = earlier.size() == 1 ? a : a * widen(format, earlier[1]);
  const double half_an_ulp = std::ldexp(std::exp2(std::logb(so_far)), -format.fraction_bits - 1);
  const double limit = limit_of(dice, format);
  const U64 bits = narrow(format, dice.pick({so_far, so_far, half_an_ulp, limit / a, a / limit}));
  return bits ^ dice.below(2) * format.sign_bit();
}

U64 related_element(Dice& dice, const NumberType& type, const std::vector<U64>& earlier) {
  if (type.format) return nudged(dice, related_float(dice, *type.format, earlier));
  const U64 so_far = earlier.size() == 1 ? earlier[0] : earlier[0] * earlier[1];
  return nudged(dice, dice.pick({so_far, -so_far, type.element_mask() / 2 - so_far}));
}

}  // namespace

NumberType::NumberType(std::string_view name) {
  const unsigned width = bit_width(ptx::parse_type(name).value());
  if (name.ends_with("x2")) {
    packing = 2;
    name.remove_suffix(2);
  }
  element_bits = width / packing;
  for (std::size_t i = 0; i < all_dtypes().size(); ++i) {
    if (all_dtypes()[i].name != (name == "tf32" ? "f32" : name) || !all_dtypes()[i].format)
      continue;
    dtype = static_cast<DType>(i);
    format = all_dtypes()[i].format;
  }
}

std::vector<NumberType> types_in(const Mnemonic& op) {
  std::vector<NumberType> types;
  for (const std::string& word : op.words()) {
    if (ptx::parse_type(word)) types.emplace_back(word);
  }
  return types;
}

U64 hard_element(Dice& dice, const NumberType& type) {
  if (!type.format) return hard_integer(dice, type.element_bits) & type.element_mask();
  const U64 magnitude = type.format->magnitude(hard_magnitude(dice, *type.format));
  return magnitude | dice.below(2) * type.format->sign_bit();
}

std::vector<U64> hard_operands(Dice& dice, const std::vector<NumberType>& types) {
  std::vector<U64> operands(types.size());
  for (unsigned element = 0; element < types.at(0).packing; ++element) {
    std::vector<U64> earlier;
    for (std::size_t i = 0; i < types.size(); ++i) {
      const NumberType& type = types[i];
      const bool is_related = i > 0 && type == types[0] && dice.one_in(3);
      const U64 value =
          is_related ? related_element(dice, type, earlier) : hard_element(dice, type);
      operands[i] |= earlier.emplace_back(value & type.element_mask())
                     << element * type.element_bits;
    }
  }
  return operands;
}

}  // namespace gpusim::hwcheck
