// The rules that a trace must keep, whether it was read from a file or built in code.
#pragma once

#include <string>

#include "gpusim/trace.h"
#include "sim/ptx/target.h"
#include "sim/trace/key.h"

namespace gpusim {

/// Checks all that can be known without opening another file.
/// Throws InputError or UnsupportedError.
void validate(const Trace& trace);

/// Throws unless `trace.arch` is an NVIDIA target.
ptx::Target target_of(const Trace& trace);

/// Fails at `key` if there is no such buffer.
const Buffer& find_buffer(const Trace& trace, const std::string& name, const Key& key);

}  // namespace gpusim
