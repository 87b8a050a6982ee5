// A real GPU, whoever made it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "gpusim/trace.h"

namespace gpusim::hwcheck {

/// The driver refused something, or a kernel faulted.
class GpuError : public Error {
 public:
  using Error::Error;
};

class Gpu {
 public:
  virtual ~Gpu() = default;
  virtual std::string description() const = 0;
  /// The final bytes of each buffer. The simulator must have run `trace` without an error.
  virtual std::vector<Bytes> run(const Trace& trace) = 0;
};

/// The first NVIDIA GPU. Throws GpuError if there is none, or no driver.
std::unique_ptr<Gpu> open_cuda_gpu();

}  // namespace gpusim::hwcheck
