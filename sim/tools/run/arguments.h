#pragma once

#include <vector>

#include "gpusim/trace.h"
#include "sim/core/machine/kernel.h"
#include "sim/formats/trace/key.h"
#include "sim/tools/run/bindings.h"

namespace gpusim {

/// The kernel's parameter space, from validated `args`. Fails at `key` if they do not fit.
/// With `integers_are_bits`, an integer is not converted for a float parameter.
Bytes pack_arguments(const std::vector<Argument>& args, const Kernel& kernel,
                     const Bindings& bindings, const Key& key, bool integers_are_bits);

}  // namespace gpusim
