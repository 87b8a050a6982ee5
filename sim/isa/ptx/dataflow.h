// What the checks need to know about PTX operations, worked out once for each kernel.
//
// The two analyses run while Kernel::slots still holds register numbers, before pooling mixes them.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "sim/core/machine/address.h"
#include "sim/core/machine/kernel.h"

namespace gpusim::ptx {

Traits traits_of_mnemonic(std::string_view mnemonic);

/// Both by index into Kernel::slots.
struct SharedOperands {
  std::unordered_map<std::uint32_t, std::int32_t> symbols;  ///< To one of Traits::variables.
  std::unordered_map<std::uint32_t, Space> addresses;       ///< Shared and generic ones.
};

/// Fills in Traits::variables, by following addresses from the variables' names to their uses.
void trace_shared_variables(Kernel& kernel, const SharedOperands& operands);

/// Fills in Traits::seeds_compare_and_swap.
void find_compare_and_swap_seeds(Kernel& kernel);

}  // namespace gpusim::ptx
