// Each function writes a probe for any instruction of one kind.
#pragma once

#include "hwcheck/families/amd/wave.h"
#include "hwcheck/fuzz/mnemonic.h"

namespace gpusim::hwcheck::amdgcn {

Probe load_or_store(Dice& dice, Chip chip, const Mnemonic& op);
Probe scalar_load(Dice& dice, Chip chip, const Mnemonic& op);
Probe scalar_buffer_load(Dice& dice, Chip chip, const Mnemonic& op);
Probe transposing_load(Dice& dice, Chip chip, const Mnemonic& op);
Probe lane_exchange(Dice& dice, Chip chip, const Mnemonic& op);

Probe lone_atomic(Dice& dice, Chip chip, const Mnemonic& op);
Probe contended_atomic(Dice& dice, Chip chip, const Mnemonic& op);
Probe pair_exchange(Dice& dice, Chip chip, const Mnemonic& op);
Probe lane_count(Dice& dice, Chip chip, const Mnemonic& op);
Probe barrier_arrival(Dice& dice, Chip chip, const Mnemonic& op);

Probe direct_load(Dice& dice, Chip chip, const Mnemonic& op);
Probe async_copy(Dice& dice, Chip chip, const Mnemonic& op);
Probe async_multicast(Dice& dice, Chip chip, const Mnemonic& op);
Probe tensor_copy(Dice& dice, Chip chip, const Mnemonic& op);
Probe tensor_multicast(Dice& dice, Chip chip, const Mnemonic& op);

Probe matrix_product(Dice& dice, Chip chip, const Mnemonic& op);

}  // namespace gpusim::hwcheck::amdgcn
