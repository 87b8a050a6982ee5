#pragma once

#include "sim/core/machine/kernel.h"

namespace gpusim {

/// A loop's operations have consecutive ranks, and end with the last jump back to the first.
struct Loop {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool holds(std::uint32_t rank) const { return rank >= first && rank <= last; }
};

std::optional<Loop> innermost_loop(const Kernel& kernel, Pc pc);

/// Whether the operation at `pc` is a conditional branch out of `loop`.
bool may_leave(const Kernel& kernel, const Loop& loop, Pc pc);

/// Whether the innermost loop around `pc` has an exit that depends on a value which the loop itself
/// keeps changing. Such a loop may end even if nothing that it polls ever changes.
bool is_in_counting_loop(const Kernel& kernel, Pc pc);
/// The same for any of the loops around `pc`.
bool is_in_any_counting_loop(const Kernel& kernel, Pc pc);

}  // namespace gpusim
