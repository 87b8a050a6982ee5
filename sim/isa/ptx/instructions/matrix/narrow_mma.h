#pragma once

#include "sim/isa/ptx/decoder.h"

namespace gpusim::ptx {

/// sm_120's mma on floats of 8 bits or fewer, with or without block scales.
void decode_narrow_mma(Decoder& in);

}  // namespace gpusim::ptx
