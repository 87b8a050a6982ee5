// What the checks need to know of where a PTX kernel's values come from, worked out when it is
// linked.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "sim/core/machine/address.h"
#include "sim/core/machine/def_use.h"

namespace gpusim::ptx {

struct SharedOperands {
  /// For the number that stands for a variable's name: its value of Traits::variables.
  std::unordered_map<RegisterNumber, std::int32_t> symbols;
  /// The space of each shared or generic address, by its index into Kernel::uses.
  std::unordered_map<std::uint32_t, Space> addresses;
};

/// Fills in Traits::variables, by following addresses from the variables' names to their uses.
void trace_shared_variables(Kernel& kernel, DefUse& graph, const SharedOperands& operands);

}  // namespace gpusim::ptx
