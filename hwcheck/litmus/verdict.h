// Who says that a litmus program's weak outcome cannot happen.
#pragma once

#include "hwcheck/litmus/program.h"
#include "hwcheck/litmus/stages.h"

namespace gpusim::hwcheck::litmus {

/// Whether gpusim's checker finds no race on the program's data, in a simulated run whose flags
/// have their weak values. Throws Error if the kernel does anything wrong but race.
bool checker_forbids(const Program& program);
/// Whether the checker finds no error in the stage, and so calls it safe or harmless.
bool checker_forbids(const Stage& stage);

/// Whether the weak outcome breaks an axiom of the PTX memory model.
bool axioms_forbid(const Program& program);

}  // namespace gpusim::hwcheck::litmus
