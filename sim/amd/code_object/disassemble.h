#pragma once

#include "sim/amd/syntax/assembly.h"
#include "sim/amd/target.h"

namespace gpusim::amd {

/// As parse(), but `assembly.text` is a code object. Its lines become those of `llvm-objdump -d
/// -l`.
void disassemble(Assembly& assembly, Target target);

}  // namespace gpusim::amd
