// Parsing the command line, for both programs.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string_view>
#include <vector>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

/// The status to end with, unless there is a subcommand to run. Throws InputError for one that is
/// unknown, which CLI11 would not name.
inline std::optional<ExitStatus> parse_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (argc < 2 || argv[1][0] == '-' || !app.get_subcommands().empty()) {
      return app.exit(error) == 0 ? kClean : kBadInput;
    }
  }
  std::vector<std::string_view> known;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    if (!command->get_group().empty()) known.push_back(command->get_name());
  }
  throw InputError(describe_unknown("command", argv[1], known));
}

}  // namespace gpusim::cli
