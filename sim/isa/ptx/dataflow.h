// What the checks need to know of where a PTX kernel's values come from, worked out when it is
// linked.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "sim/core/machine/address.h"
#include "sim/core/machine/def_use.h"
#include "sim/core/machine/tensor_arguments.h"

namespace gpusim::ptx {

/// A variable that an address can be derived from.
struct AddressOrigin {
  bool is_array = false;
  std::int32_t number = 0;  ///< A value of Traits::array if `is_array`, else of Traits::variables.
};

struct AddressOperands {
  /// By the number that stands for a variable's name.
  std::unordered_map<RegisterNumber, AddressOrigin> symbols;
  /// The operations whose result is the start of an array in a depot; see local_depot.h.
  std::unordered_map<Pc, AddressOrigin> starts;
  /// The space of each address that may lie in a variable, by its index into Kernel::uses.
  std::unordered_map<std::uint32_t, Space> addresses;
};

/// Fills in Traits::variables and Traits::array, by following addresses from the variables' names
/// to their uses. Where only a run can tell, it sets Traits::follows_pointer.
void trace_variables(Kernel& kernel, DefUse& graph, const AddressOperands& operands);

/// Follows the kernel's parameters with these numbers, which are pointers, to their accesses.
AddressParameters trace_parameters(const Kernel& kernel, std::span<const std::uint16_t> pointers);

}  // namespace gpusim::ptx
