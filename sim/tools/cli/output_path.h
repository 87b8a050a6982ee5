#pragma once

#include <filesystem>
#include <string_view>

#include "gpusim/error.h"
#include "sim/formats/trace/spellings.h"

namespace gpusim::cli {

/// Throws InputError if a report would replace what looks like an input. That is one slip away:
/// `--junit *.toml` takes the first trace for its value.
inline void check_output_path(const std::filesystem::path& output) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored)) return;
  for (const std::string_view kind : {".toml", ".npy", ".ptx", ".s", ".amdgcn", ".hsaco", ".co"}) {
    if (folded(output.extension().string()) != kind) continue;
    throw InputError(output.string(), 0, "a report must not replace a trace, a module or an array");
  }
}

}  // namespace gpusim::cli
