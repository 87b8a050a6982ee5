// Traces as TOML text.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gpusim/trace.h"

namespace gpusim {

/// What read_trace() would make of `text` if it were in `file`.
Trace parse_trace(std::string_view text, const std::filesystem::path& file);

/// Text that parses to a trace which runs the same. `trace` must be valid, and its text UTF-8.
/// Paths are written as they are, and a launch's `module_text` is left out.
std::string to_toml(const Trace& trace);

}  // namespace gpusim
