// IEEE 754 arithmetic in any format and rounding mode: the exact result, rounded once. It is done
// on integers, and is much slower than the host's own round-to-nearest. A NaN is format.nan().
#pragma once

#include <cstdint>

#include "sim/core/numeric/float_format.h"

namespace gpusim::numeric {

std::uint64_t fused_multiply_add(FloatFormat format, Rounding rounding, double a, double b,
                                 double c);
std::uint64_t divide(FloatFormat format, Rounding rounding, double a, double b);
std::uint64_t square_root(FloatFormat format, Rounding rounding, double a);

}  // namespace gpusim::numeric
