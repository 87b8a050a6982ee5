// The verdicts of `gpusim test`, in the XML that CI systems read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpusim/run.h"

namespace gpusim {

struct TimedResult {
  std::filesystem::path trace;
  TestResult result;
  double seconds = 0;
};

std::string to_junit(const std::vector<TimedResult>& results);

}  // namespace gpusim
