#pragma once

#include "sim/isa/amd/decoder.h"

namespace gpusim::amd {

/// Of global_load_lds_*, and of a buffer load that has the modifier `lds`.
void decode_direct_load(Decoder& in, unsigned bytes, bool is_signed);

}  // namespace gpusim::amd
