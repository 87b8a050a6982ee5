// Turns hand-written launches into ordinary ones, so that the simulator and the GPU run one text.
#pragma once

#include <cstddef>
#include <string>

#include "gpusim/trace.h"

namespace gpusim {

/// A trace that does the same with modules and global buffers alone. Each of these becomes a global
/// buffer that holds its final contents:
///   - a shared buffer that is shown or has an `expect`, under its own name and shape;
///   - a register that is shown or expected, with an element for each thread of each block. It is
///     named like the register, after "launch[N]." if that is not the first launch. A predicate
///     takes a byte.
/// Other buffers serve the generated kernels. A module's comments tie its lines to the trace's.
/// `trace` must be valid. Throws InputError or UnsupportedError.
Trace expand_code(const Trace& trace);

/// Of the buffer that holds a register of launch number `launch`.
std::string register_buffer_name(std::size_t launch, const std::string& name);

}  // namespace gpusim
