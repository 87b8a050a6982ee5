// `gpusim run`.
#pragma once

#include <string>

#include "gpusim/run.h"
#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

struct RunRequest {
  std::string trace;
  bool json = false;
  std::string dump_folder;  ///< Empty for none.
  std::string log_file;     ///< Likewise.
  std::string sarif_file;   ///< Likewise.
  std::string html_file;    ///< Likewise.
};

ExitStatus run_command(const RunRequest& request, RunOptions options);

}  // namespace gpusim::cli
