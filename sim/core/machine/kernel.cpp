#include "sim/core/machine/kernel.h"

namespace gpusim {

void Kernel::chain_ops() {
  // Without optimisation each link of a chain takes a stack frame.
  constexpr Pc kLongestChain = 32;
  const auto takes_all_lanes = [&](Pc pc) {
    return traits[pc].guard == kNoRegister || traits[pc].applies_guard;
  };
  for (Pc pc = ops.size(), next = pc; pc-- != 0;) {
    const bool may_pause_before =
        next == ops.size() || traits[next].is_strong || traits[next].effect == Effect::kUpdates;
    if (!may_pause_before && next / kLongestChain == pc / kLongestChain && takes_all_lanes(pc) &&
        takes_all_lanes(next))
      ops[pc].hop = (next - pc) * sizeof(Op);
    if (ops[pc].need == Need::kAlways) next = pc;
  }
}

}  // namespace gpusim
