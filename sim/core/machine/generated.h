// The operations that gpusim adds around hand-written code. They have no line, and no report
// mentions them.
#pragma once

#include "sim/core/machine/kernel.h"

namespace gpusim {

inline bool is_generated(const Kernel& kernel, const Op& op) {
  return kernel.origin_of(op).line == 0;
}

}  // namespace gpusim
