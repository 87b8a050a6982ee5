// The parts of matrix_forms(), one to a file in this folder.
#pragma once

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

Forms ldmatrix_forms();
Forms mma_forms();
Forms wgmma_forms();
Forms wmma_memory_forms();

}  // namespace gpusim::ptx
