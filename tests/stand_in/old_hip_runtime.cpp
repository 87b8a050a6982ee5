// As much of ROCm 5's libamdhip64 as it takes to learn that its GPU is too old.
#include "hwcheck/hip/api.h"

namespace gpusim::hwcheck::hip {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result hipInit(unsigned /*flags*/) { return Result::kSuccess; }

Result hipGetDeviceCount(int* count) {
  *count = 1;
  return Result::kSuccess;
}

Result hipRuntimeGetVersion(int* version) {
  *version = 50'221'153;
  return Result::kSuccess;
}

Result hipGetDeviceProperties(Rocm5Properties* properties, int /*device*/) {
  *properties = {.name = {"Stand-in"}, .target = {"gfx90a:sramecc+:xnack-"}};
  return Result::kSuccess;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace gpusim::hwcheck::hip
