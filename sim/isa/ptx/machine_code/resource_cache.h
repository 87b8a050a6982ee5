// Keeps ptxas's answers in the user's cache folder, since it often takes longer than the launch.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/core/machine/resources.h"

namespace gpusim::ptx {

/// What `run` has found before for this command, the same file of its program and this input; or
/// else what it finds now. A cache that cannot be read or written costs only time.
std::optional<Resources> remembered_resources(std::span<const std::string> command,
                                              std::string_view input,
                                              const std::function<std::optional<Resources>()>& run);

}  // namespace gpusim::ptx
