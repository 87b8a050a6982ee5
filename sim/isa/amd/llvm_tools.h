// LLVM's assembler, linker and disassembler, which gpusim needs only for code objects.
//
// They are taken from the folder $GPUSIM_LLVM if that is set. Otherwise from the first that knows
// the target: the newest numbered version on PATH, ROCm's, then the plain names on PATH.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/amd/target.h"

namespace gpusim::amd {

/// The path of `tool`, such as "llvm-mc" or "ld.lld". Empty if it is not installed.
std::string find_llvm_tool(const std::string& tool, Target target);

/// What `tool` prints, given `input`. Throws UnsupportedError if it is not installed, and
/// InputError, with its message, if it fails.
std::string run_llvm_tool(const std::string& tool, Target target,
                          std::vector<std::string> arguments, std::string_view input);

/// Whether `module` is binary, and not assembly.
bool is_code_object(std::string_view module);

/// A linked code object, or `module` itself if it is one. Throws as run_llvm_tool() does.
std::string assemble(std::string_view module, Target target);

}  // namespace gpusim::amd
