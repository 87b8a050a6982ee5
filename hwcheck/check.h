// `gpusim-hwcheck run`: one trace on the simulator and on the GPU.
#pragma once

#include <filesystem>

#include "gpusim/run.h"
#include "hwcheck/outcome.h"

namespace gpusim::hwcheck {

struct Comparison {
  std::string differences;  ///< As lines of text. Empty if there are none.
  Trace launched;           ///< The trace, expanded.
  Outcome measured;         ///< Empty if the driver rejects a tensor map, as the simulator does.
};

/// Throws KernelError, and launches nothing, if the simulator finds an error.
Comparison compare_with_gpu(const Trace& trace, Gpu& gpu);

/// Makes the GPU's results the expectations of `file`, which `trace` was read from.
void record_results(const std::filesystem::path& file, const Trace& trace,
                    const Comparison& comparison);

enum class Expectations { kKeep, kRecord };

/// Recording makes the GPU's results the trace's expectations, even where the simulator differs.
TestResult check_trace(const std::filesystem::path& file, Gpu& gpu, Expectations expectations);

}  // namespace gpusim::hwcheck
