// Suspect values in an operator that the host computes. The caller asks which bits of the inputs
// are suspect, works out which bits of the results depend on those, and marks them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "sim/analysis/check/values/causes.h"
#include "sim/core/machine/strided_view.h"
#include "sim/runtime/device/device.h"

namespace gpusim {

/// Each view must lie in one allocation. A mask has a byte for each of its view's extent.
bool has_suspect_bytes(Device& device, const StridedView& view);
/// Sets the suspect bits in `mask`, and returns their causes. Those that nothing has read before
/// are blamed on `call`.
check::Causes read_suspect_bits(Device& device, const StridedView& view, const Site& call,
                                std::byte* mask);
void mark_suspect_bits(Device& device, const StridedView& view, const std::byte* mask,
                       check::Causes causes);
/// The errors for values that decide `use`, as in "the result of aten::nonzero".
std::vector<Finding> describe_suspect_use(Device& device, check::Causes causes, const Site& call,
                                          std::string_view use);

}  // namespace gpusim
