// Where the value of a load may go, along any path through the kernel.
#pragma once

#include <optional>
#include <vector>

#include "sim/machine/kernel.h"

namespace gpusim::check {

struct LoadSinks {
  std::vector<const Op*> stores;  ///< To global memory, as their data.
  bool crosses_lanes = false;     ///< On the way it may pass to other lanes of the warp.
};

/// Nothing if it reaches no store, or may matter in any other way, as to a branch or an address.
std::optional<LoadSinks> sinks_of(const Kernel& kernel, const Op& load);

}  // namespace gpusim::check
