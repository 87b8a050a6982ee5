// The probes of bulk and tensor copies, which several families share out by their modifiers.
#pragma once

#include "hwcheck/fuzz/mnemonic.h"
#include "hwcheck/fuzz/probe.h"

namespace gpusim::hwcheck {

/// cp.async.bulk and cp.reduce.async.bulk.
Probe bulk_copy_probe(Dice& dice, const Mnemonic& op);

/// False of im2col in fewer than three dimensions, and of gather4 in any but two.
bool is_tensor_copy(const Mnemonic& op);
/// Tensor loads, stores, reductions and prefetches.
Probe tensor_copy_probe(Dice& dice, const Mnemonic& op);
/// A tiled copy through a map that the kernel edits first, using `op` on the way.
Probe edited_map_probe(Dice& dice, const Mnemonic& op);

}  // namespace gpusim::hwcheck
