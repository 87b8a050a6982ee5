// What CUDA's driver and HIP's runtime have in common, since HIP copied its numbers and layouts.
#pragma once

#include <array>

#include "gpusim/dim3.h"

namespace gpusim::hwcheck {

/// Contexts, modules, functions and streams.
using Handle = void*;
using Status = int;

inline constexpr Status kSuccess = 0;
inline constexpr Status kNotReady = 600;

/// A CUlaunchAttribute or a hipLaunchAttribute that holds the cluster's extent. ROCm 7.1's headers
/// do not name this id, but Triton passes it.
struct ClusterAttribute {
  int id = 4;
  alignas(8) Dim3 extent;
  std::array<char, 52> rest_of_union{};
};

/// CUlaunchConfig and HIP_LAUNCH_CONFIG.
struct LaunchSettings {
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;
  Handle stream = nullptr;
  const ClusterAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

}  // namespace gpusim::hwcheck
