#pragma once

#include <filesystem>
#include <string>

#include "gpusim/report.h"

namespace gpusim {

/// The report as a SARIF 2.1.0 log. A finding that has no site is placed in `trace`.
std::string to_sarif(const Report& report, const std::filesystem::path& trace);

}  // namespace gpusim
