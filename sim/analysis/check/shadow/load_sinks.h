// Where the value of a load may go, along any path through the kernel.
#pragma once

#include <optional>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim::check {

struct LoadSinks {
  std::vector<const Op*> stores;  ///< To global memory, as their data.
  /// The first operation that may pass it to other lanes of the warp, such as a shuffle, or null.
  const Op* exchange = nullptr;
};

/// Nothing if it reaches no store, or may matter in any other way, as to a branch or an address.
std::optional<LoadSinks> sinks_of(const Kernel& kernel, const Op& load);

}  // namespace gpusim::check
