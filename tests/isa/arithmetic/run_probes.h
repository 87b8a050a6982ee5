#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gpusim::probe {

using Results = std::vector<std::uint64_t>;  ///< One for each row.

/// Runs each probe on the simulator.
std::vector<Results> run_all(std::span<const std::string> probes);
Results run_one(const std::string& probe);

/// The lines of a file in data/, without its comments.
std::vector<std::string> recorded_lines(const std::string& name);

}  // namespace gpusim::probe
