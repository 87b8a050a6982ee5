#pragma once

#include "sim/code/request.h"

namespace gpusim::code {

/// A PTX module whose one kernel runs the launch's code. Throws InputError or UnsupportedError.
GeneratedKernel generate_ptx(const Request& request);

}  // namespace gpusim::code
