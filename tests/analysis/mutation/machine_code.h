// What ptxas makes of a module. A mutant with the machine code of its original cannot differ from
// it.
#pragma once

#include <string>

namespace gpusim::test {

bool has_assembler();

/// The instructions that ptxas makes of `module`. Throws std::runtime_error if it makes none.
std::string machine_code_of(const std::string& module, const std::string& arch);

}  // namespace gpusim::test
