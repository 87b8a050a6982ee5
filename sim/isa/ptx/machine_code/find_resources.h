// Where a PTX kernel's resources come from: the machine code that came with it, or else ptxas.
#pragma once

#include <memory>
#include <string_view>

#include "sim/core/machine/resources.h"
#include "sim/isa/ptx/machine_code/machine_code.h"
#include "sim/isa/ptx/program.h"

namespace gpusim::ptx {

/// `text` is that of the module, and must outlive the result.
std::shared_ptr<LazyResources> resources_for(const Program& kernel, std::string_view text,
                                             const MachineCode& code, Target arch);

}  // namespace gpusim::ptx
