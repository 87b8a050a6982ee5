// The rules that a trace must keep, whether it was read from a file or built in code.
#pragma once

#include "gpusim/trace.h"
#include "sim/ptx/target.h"
#include "sim/trace/key.h"

namespace gpusim {

/// Checks all that can be known without opening another file.
/// Throws InputError or UnsupportedError.
void validate(const Trace& trace);

/// Throws unless `trace.arch` is an NVIDIA target.
ptx::Target target_of(const Trace& trace);

}  // namespace gpusim
