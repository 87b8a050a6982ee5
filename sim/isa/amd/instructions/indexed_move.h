// Moves that add M0 to a register's number: how compilers index an array that lives in registers.
#pragma once

#include "sim/isa/amd/decoder.h"

namespace gpusim::amd {

/// Decodes a v_mov_b32 that stands between s_set_gpr_idx_on and _off. False for anything else.
bool decode_indexed_move(Decoder& in);

}  // namespace gpusim::amd
