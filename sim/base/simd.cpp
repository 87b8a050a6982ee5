#include "sim/base/simd.h"

#include <hwy/targets.h>

#include <cstdlib>

namespace gpusim {
namespace {

bool detect_wide_vectors() {
  if (std::getenv("GPUSIM_BASELINE_CPU") != nullptr) {
    hwy::DisableTargets(~std::int64_t{HWY_STATIC_TARGET});
  }
  return (hwy::SupportedTargets() & HWY_AVX2) != 0;
}

}  // namespace

bool has_wide_vectors() {
  static const bool wide = detect_wide_vectors();
  return wide;
}

}  // namespace gpusim
