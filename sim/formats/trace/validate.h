// The rules that a trace must keep, whether it was read from a file or built in code.
#pragma once

#include <string_view>

#include "gpusim/trace.h"
#include "sim/formats/trace/key.h"
#include "sim/isa/ptx/target.h"

namespace gpusim {

/// Checks all that can be known without opening another file.
/// Throws InputError or UnsupportedError.
void validate(const Trace& trace);

/// For the buffers that are made later, to hold registers.
void validate_shape(const Buffer& buffer, const Key& key);
void validate_values(const Values& values, const Buffer& buffer, const Key& key,
                     std::string_view noun = "the buffer");

/// Whether any launch is hand-written.
bool has_code(const Trace& trace);
/// False if each launch waits for the one before it.
bool launches_may_overlap(const Trace& trace);

/// Throws unless `trace.arch` is an NVIDIA target.
ptx::Target target_of(const Trace& trace);

}  // namespace gpusim
