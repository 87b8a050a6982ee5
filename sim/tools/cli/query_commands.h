// The subcommands that only print an answer: `gpusim explain`, `support` and `banks`.
#pragma once

#include <string>

#include "sim/tools/banks/question.h"
#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

/// Describes `code`, or without one lists them all.
ExitStatus explain_command(const std::string& code);

/// Lists the forms of `instruction`, or without one all forms.
ExitStatus support_command(const std::string& instruction, bool json);

ExitStatus banks_command(const banks::Question& question, bool json);

}  // namespace gpusim::cli
