#pragma once

#include "sim/formats/snippet/request.h"

namespace gpusim::snippet {

/// A PTX module whose one kernel runs the launch's code. Throws InputError or UnsupportedError.
GeneratedKernel generate_ptx(const Request& request);

}  // namespace gpusim::snippet
