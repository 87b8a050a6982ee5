#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

std::unique_ptr<Gpu> open_any_gpu(bool prefers_amd) {
  std::string why;
  for (const bool amd : {prefers_amd, !prefers_amd}) {
    try {
      return amd ? open_hip_gpu() : open_cuda_gpu();
    } catch (const NoGpu& none) {
      why += (why.empty() ? "" : ", and ") + none.why;
    }
  }
  throw NoGpu(why);
}

}  // namespace gpusim::hwcheck
