#pragma once

#include <string>

#include "sim/core/base/process.h"

namespace gpusim::test {

using gpusim::find_program;
using gpusim::ProcessResult;
using gpusim::run_process;

/// The path of a program in the build folder.
inline std::string built_program(const std::string& name) { return GPUSIM_BINARY_DIR "/" + name; }

}  // namespace gpusim::test
