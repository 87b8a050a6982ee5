#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

std::unique_ptr<Gpu> open_any_gpu() try { return open_cuda_gpu(); } catch (const NoGpu& nvidia) {
  try {
    return open_hip_gpu();
  } catch (const NoGpu& amd) {
    throw NoGpu(nvidia.why + ", and " + amd.why);
  }
}

}  // namespace gpusim::hwcheck
