// Looks on a GPU for outcomes that the checker's ordering rules forbid. See docs/litmus.md.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

struct LitmusOptions {
  double seconds = 60;  ///< Every test runs once, however short this is.
  std::uint64_t seed = 0;
  unsigned instances = 1 << 15;  ///< Of a test in one launch.
};

/// Prints a row for each test, and a summary. False if a forbidden outcome appeared.
bool run_litmus(Gpu& gpu, const LitmusOptions& options, std::ostream& out);

}  // namespace gpusim::hwcheck
