// `gpusim init`.
#pragma once

#include <string>

#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

struct InitRequest {
  std::string module;
  std::string kernel;  ///< Empty for all.
  std::string output;  ///< Empty for the module's name with .toml; "-" for standard output.
  bool force = false;
};

ExitStatus init_command(const InitRequest& request);

}  // namespace gpusim::cli
