// `gpusim exec`.
#pragma once

#include <string>
#include <vector>

#include "gpusim/run.h"

namespace gpusim::cli {

struct ExecRequest {
  std::vector<std::string> command;     ///< What comes before "--", if anything does.
  std::vector<std::string> after_mark;  ///< The rest of it.
  std::string arch = "sm_90a";
  unsigned gpus = 1;
  std::string report_file;     ///< Empty for none.
  std::string capture_folder;  ///< Likewise.
  std::string kernels;         ///< Empty for all.
};

/// Moves what follows "exec ... --" into the request, where no option parser will touch it.
void take_program(int& argc, char** argv, ExecRequest& request);

/// An ExitStatus, or the program's own status.
int exec_command(const ExecRequest& request, const RunOptions& options);

}  // namespace gpusim::cli
