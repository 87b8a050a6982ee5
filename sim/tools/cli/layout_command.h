// `gpusim layout`.
#pragma once

#include <optional>
#include <string>

#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

struct LayoutRequest {
  std::string name;
  bool list = false;
  bool json = false;
  std::optional<std::string> svg_file;
};

ExitStatus layout_command(const LayoutRequest& request);

}  // namespace gpusim::cli
