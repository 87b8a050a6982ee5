// Code that is clean on the simulator, and yet may fault or hang a GPU.
#pragma once

#include "gpusim/error.h"
#include "gpusim/trace.h"
#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

/// A trace that must stay off the GPU, whatever its inputs.
class Refusal : public Error {
 public:
  using Error::Error;
};

/// Throws Refusal unless `gpu` is of the trace's vendor and, if that is AMD, of its very target.
void refuse_other_target(const Trace& trace, const GpuIdentity& gpu);

/// Throws Refusal. `launched` is `trace` expanded, and the simulator must have run it.
void refuse_unsafe_code(const Trace& trace, const Trace& launched);

}  // namespace gpusim::hwcheck
