// Who wrote each instruction of a kernel: the user, the CUDA toolkit or Triton's compiler.
#pragma once

#include "sim/core/machine/tile_programs.h"

namespace gpusim::ptx {

/// Completes Origin::author, which so far holds what the line information says.
void credit_authors(Kernel& kernel, TileLanguage language);

}  // namespace gpusim::ptx
