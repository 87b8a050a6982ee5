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
  bool is_empty = false;    ///< All that was compared is input that the kernel left alone.
};

inline constexpr const char* kNothingCompared =
    "nothing was compared: the kernel changes no global buffer. Add `show` with the registers or "
    "shared buffers that hold its results, or give a buffer an `expect`\n";

/// Launches nothing if it throws KernelError, for what the simulator finds, or Refusal.
Comparison compare_with_gpu(const Trace& trace, Gpu& gpu);

/// Makes the GPU's results the expectations of `file`, which `trace` was read from.
void record_results(const std::filesystem::path& file, const Trace& trace,
                    const Comparison& comparison);

enum class Expectations { kKeep, kRecord };

/// Recording makes the GPU's results the trace's expectations, even where the simulator differs.
TestResult check_trace(const std::filesystem::path& file, Gpu& gpu, Expectations expectations);

}  // namespace gpusim::hwcheck
