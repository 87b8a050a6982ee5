// The AMDGCN front end's one entry point.
#pragma once

#include <memory>
#include <string>

#include "sim/amd/target.h"
#include "sim/machine/kernel.h"

namespace gpusim {
class GlobalMemory;
}

namespace gpusim::amd {

/// Parses the assembly in `text` and puts its variables into `memory`, which must outlive the
/// module. `file` names it in errors and reports. Throws InputError or UnsupportedError.
std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory);

}  // namespace gpusim::amd
