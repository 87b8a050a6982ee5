// Makes results the expectations of a trace file.
#pragma once

#include <filesystem>
#include <span>

#include "gpusim/report.h"
#include "gpusim/trace.h"

namespace gpusim {

/// Edits `file`, which `trace` was read from, and leaves the rest of its text as it is. A result is
/// named as expand_code() names a buffer or a register. An `expect` that names a .npy file has that
/// file rewritten. Otherwise small results become lists, and the rest new .npy files beside `file`.
/// Throws InputError, and then `file` is unchanged.
void write_expectations(const std::filesystem::path& file, const Trace& trace,
                        std::span<const BufferContents> results);

}  // namespace gpusim
