#pragma once

#include "sim/isa/amd/syntax/assembly.h"
#include "sim/isa/amd/target.h"

namespace gpusim::amd {

/// As parse(), but `assembly.text` is a code object. Its lines become those of `llvm-objdump -d
/// -l`.
void disassemble(Assembly& assembly, Target target);

}  // namespace gpusim::amd
