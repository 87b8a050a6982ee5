// The probes of the mma family that have files of their own.
#pragma once

#include "hwcheck/fuzz/mnemonic.h"
#include "hwcheck/fuzz/probe.h"

namespace gpusim::hwcheck {

/// Whether blackwell_product() takes this mma.
bool has_blackwell_model(const Mnemonic& op, ptx::Target target);
Probe blackwell_product(Dice& dice, const Mnemonic& op);
/// wgmma.mma_async, or an instruction that goes with it.
Probe warpgroup_product(Dice& dice, const Mnemonic& op);
/// wmma.load or wmma.store alone. Only the GPU knows what the fragment should be.
Probe wmma_transfer(Dice& dice, const Mnemonic& op);
/// wmma.mma between loads and a store, which the reference model can check. It cannot do .xor.
Probe wmma_through_memory(Dice& dice, const Mnemonic& op);

}  // namespace gpusim::hwcheck
