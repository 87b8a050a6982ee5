#pragma once

#include <map>
#include <string>
#include <utility>

#include "gpusim/profile.h"
#include "sim/core/machine/kernel.h"

namespace gpusim {

/// Gathers the counts of operations under the lines that they came from.
class LineTotals {
 public:
  LineProfile& line_of(const Kernel& kernel, Pc pc);
  Profile worst_first() &&;

 private:
  std::map<std::pair<std::string, int>, LineProfile> lines_;
};

}  // namespace gpusim
