// What the subcommands do, once their arguments are parsed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpusim/run.h"
#include "sim/banks/question.h"

namespace gpusim::cli {

enum ExitStatus : int { kClean = 0, kFailed = 1, kBadInput = 2, kUnsupported = 3 };

inline constexpr const char* kOutOfMemory =
    "error: this machine has too little memory for the trace\n";

struct RunRequest {
  std::string trace;
  bool json = false;
  std::string dump_folder;  ///< Empty for none.
  std::string log_file;     ///< Likewise.
  std::string sarif_file;   ///< Likewise.
  std::string html_file;    ///< Likewise.
};

ExitStatus run_command(const RunRequest& request, RunOptions options);

/// Describes `code`, or without one lists them all.
ExitStatus explain_command(const std::string& code);

/// Lists the forms of `instruction`, or without one all forms.
ExitStatus support_command(const std::string& instruction, bool json);

ExitStatus banks_command(const banks::Question& question, bool json);

/// Runs `command`, and turns what it throws into a message and a status.
ExitStatus reporting_errors(const std::function<ExitStatus()>& command);

}  // namespace gpusim::cli
