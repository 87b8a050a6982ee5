// The everyday conversions, as vector code.
#pragma once

#include "sim/isa/ptx/decoder.h"

namespace gpusim::ptx::arithmetic {

/// Emits a cvt whose operands are bound, if it is one of them. Returns whether it was.
bool emit_plain_conversion(Decoder& in);

}  // namespace gpusim::ptx::arithmetic
