// The PTX front end's one entry point.
#pragma once

#include <memory>
#include <string>

#include "sim/core/machine/kernel.h"
#include "sim/isa/ptx/machine_code/machine_code.h"
#include "sim/isa/ptx/target.h"

namespace gpusim {
class GlobalMemory;
}

namespace gpusim::ptx {

/// Parses `text` and puts its variables into `memory`, which must outlive the module.
/// `file` names it in errors and reports. Throws InputError or UnsupportedError. With `twin`, the
/// same text as loaded for another GPU, the two have their managed variables in common.
std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory, MachineCode machine_code = {},
                                    const Module* twin = nullptr);

/// Whether the kernel needs a cooperative launch.
bool uses_grid_barrier(const Kernel& kernel);

}  // namespace gpusim::ptx
