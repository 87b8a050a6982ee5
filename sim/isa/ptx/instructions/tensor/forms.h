// The parts of tensor_forms().
#pragma once

#include "sim/isa/ptx/form.h"

namespace gpusim::ptx {

/// The instructions that change a tensor map rather than use it.
Forms tensormap_forms();

}  // namespace gpusim::ptx
