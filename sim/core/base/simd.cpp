#include "sim/core/base/simd.h"

#include <cstdlib>

namespace gpusim {

bool has_wide_vectors() {
#if defined(__x86_64__)
  static const bool wide = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                           __builtin_cpu_supports("bmi2") &&
                           std::getenv("GPUSIM_BASELINE_CPU") == nullptr;
  return wide;
#else
  return false;
#endif
}

}  // namespace gpusim
