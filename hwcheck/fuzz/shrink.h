// From a batch that fails to one simple case that fails in the same way.
#pragma once

#include <string>

#include "hwcheck/fuzz/verdict.h"

namespace gpusim::hwcheck {

struct Counterexample {
  Trace trace;  ///< Hand-written. If the GPU or the model differed, it expects their results.
  std::string explanation;
};

/// A batch that the GPU failed to run is never launched again: it comes back whole, as does one
/// whose cases pass alone.
Counterexample shrink(const Batch& batch, const Verdict& verdict, Gpu* gpu, std::uint64_t schedule);

}  // namespace gpusim::hwcheck
