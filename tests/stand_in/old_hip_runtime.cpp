// As much of ROCm 5's libamdhip64 as it takes to learn that its GPU is too old.
#include "hwcheck/hip/api.h"

namespace gpusim::hwcheck::hip {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status hipInit(unsigned /*flags*/) { return kSuccess; }

Status hipGetDeviceCount(int* count) {
  *count = 1;
  return kSuccess;
}

Status hipRuntimeGetVersion(int* version) {
  *version = 50'221'153;
  return kSuccess;
}

Status hipGetDeviceProperties(Rocm5Properties* properties, int /*device*/) {
  *properties = {.name = {"Stand-in"}, .target = {"gfx90a:sramecc+:xnack-"}};
  return kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpusim::hwcheck::hip
