// The forms that a campaign must account for, from the simulator's tables.
#pragma once

#include <string_view>
#include <vector>

namespace gpusim::hwcheck {

struct Row {
  std::string_view name;
  std::string_view why_not_fuzzed;  ///< Empty if a family should have it.
};

/// An NVIDIA target's patterns; or an AMD target's memory instructions and matrix products, as it
/// spells them.
std::vector<Row> rows_of(std::string_view arch);

}  // namespace gpusim::hwcheck
