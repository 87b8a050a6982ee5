// The AMDGCN front end's one entry point.
#pragma once

#include <memory>
#include <string>

#include "sim/core/machine/kernel.h"
#include "sim/isa/amd/target.h"

namespace gpusim {
class GlobalMemory;
}

namespace gpusim::amd {

struct Assembly;

/// Whether `text` is AMDGCN, as assembly or as a code object, and so no PTX.
bool is_amdgcn(std::string_view text);
/// The first target that it names and gpusim models. Throws UnsupportedError if there is none.
Target target_of_module(std::string_view text, const std::string& file);
/// Reads `assembly.text` into the rest. Throws InputError or UnsupportedError.
void read_module(Assembly& assembly, Target target);

/// Reads the assembly or code object in `text` and puts its variables into `memory`, which must
/// outlive the module. `file` names it in errors and reports. Throws InputError or
/// UnsupportedError.
std::unique_ptr<Module> load_module(std::string text, std::string file, Target target,
                                    GlobalMemory& memory);

}  // namespace gpusim::amd
