// `gpusim exec`, and `gpusim build`, which is the same for a program that need launch nothing.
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
  bool is_build = false;

  std::string name() const { return is_build ? "build" : "exec"; }
};

/// Moves what follows the command's "--" into the request, where no option parser will touch it.
void take_program(int& argc, char** argv, ExecRequest& request);

/// An ExitStatus, or the program's own status.
int exec_command(const ExecRequest& request, const RunOptions& options);

}  // namespace gpusim::cli
