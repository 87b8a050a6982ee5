// Which of a kernel's operations some loaded values can steer: where they access memory, or whether
// they run at all. An operation that merely computes with those values, or stores them, is not
// steered.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

/// What an operation did in a launch. Scratch memory is shared or local.
struct OpRole {
  bool is_source = false;  ///< It read the values in question.
  bool reads_scratch = false;
  bool writes_scratch = false;
};

/// Both are by operation. It errs towards "steered": all scratch memory counts as one variable.
std::vector<bool> find_steered(const Kernel& kernel, std::span<const OpRole> roles);

}  // namespace gpusim
