// `gpusim-hwcheck replay`: the simulator against recordings, with no GPU.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace gpusim::hwcheck {

/// Prints what fails, the cases of each family, and "N passed, N failed" in cases. All the cases of
/// a recording pass or fail together. True if none failed. What cannot be read counts as one
/// failure, and the first such error is thrown after the total.
bool replay(const std::vector<std::string>& paths, unsigned threads, std::ostream& out);

}  // namespace gpusim::hwcheck
