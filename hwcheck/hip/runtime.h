// libamdhip64, loaded at run time.
#pragma once

#include "hwcheck/hip/api.h"

namespace gpusim::hwcheck::hip {

class Runtime final : public GpuLibrary {
 public:
  /// Throws NoGpu.
  Runtime();

 private:
  const char* error_name(Result result) const override { return try_call(kGetErrorName, result); }
};

}  // namespace gpusim::hwcheck::hip
