// Holding the reference model, the simulator and the GPU to each other on a batch.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "hwcheck/fuzz/batch.h"
#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

struct Verdict {
  enum Kind {
    kAgreed,
    kRefused,       ///< The simulator found an error, so nothing was launched.
    kModelDiffers,  ///< From the simulator. Nothing was launched either.
    kGpuFailed,     ///< It faulted, ran out of time, or rejected the module.
    kGpuDiffers,
  };

  Kind kind = kAgreed;
  std::string explanation;             ///< As lines of text.
  std::optional<std::size_t> culprit;  ///< The first case that shows it, where that is known.
  Trace launched;                      ///< The batch's trace, expanded.
  Outcome measured;                    ///< By the GPU.
};

/// Without a GPU, the other two are compared. `schedule` is the simulator's seed.
Verdict judge(const Batch& batch, Gpu* gpu, std::uint64_t schedule = 0);

}  // namespace gpusim::hwcheck
