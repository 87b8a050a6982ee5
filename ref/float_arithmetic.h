// The f32 arithmetic behind Blackwell's packed, mixed and three-input forms, and redux.sync.
#pragma once

#include <cstdint>
#include <vector>

#include "ref/reduction.h"

namespace gpusim::ref {

enum class Rounding : std::uint8_t { kNearest, kTowardZero, kDown, kUp };

struct FloatModifiers {
  Rounding rounding = Rounding::kNearest;
  bool flush = false;      ///< .ftz
  bool saturate = false;   ///< .sat
  bool absolute = false;   ///< .abs
  bool keeps_nan = false;  ///< .NaN
};

// Each returns the bits of an f32.

Word add(const FloatModifiers& modifiers, float a, float b);
Word multiply(const FloatModifiers& modifiers, float a, float b);
Word multiply_add(const FloatModifiers& modifiers, float a, float b, float c);
/// `op` is kMin or kMax.
Word extreme(const FloatModifiers& modifiers, Op op, const std::vector<float>& values);

}  // namespace gpusim::ref
