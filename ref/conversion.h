// cvt to and from the narrow floats of Blackwell, one element at a time.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ref/float_arithmetic.h"

namespace gpusim::ref {

struct Conversion {
  /// Of an element: f16, bf16, e4m3, e5m2, e2m3, e3m2, e2m1 or ue8m0.
  std::string_view type;
  Rounding rounding = Rounding::kNearest;
  bool relu = false;
  bool saturate = false;  ///< .satfinite
};

/// How many bits an element takes in a packed register.
unsigned packed_width(std::string_view type);

/// Bits above the type's own are ignored.
double value_of(std::string_view type, unsigned code);

/// With `chance`, from 0 up to 1, it rounds away from zero if that and the share of a last place
/// that is dropped add up to 1.
unsigned convert(const Conversion& to, double value, std::optional<double> chance = std::nullopt);

/// What the random operand of cvt.rs gives each of its two or four sources, in their order.
std::vector<double> chances_from(std::string_view type, std::uint32_t random);

}  // namespace gpusim::ref
