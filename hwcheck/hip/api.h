// The part of HIP's runtime API that hwcheck uses. It is declared here so that building needs no
// ROCm; tests/stand_in/hip_headers.cpp holds it to the real headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hwcheck/gpu_library.h"

namespace gpusim::hwcheck::hip {

inline constexpr int kHostToDevice = 1;
inline constexpr int kDeviceToHost = 2;

/// The tags in a launch's `extra`.
inline constexpr std::uintptr_t kArgumentBuffer = 1;
inline constexpr std::uintptr_t kArgumentBytes = 2;
inline constexpr std::uintptr_t kEndOfExtra = 3;

/// A hipDeviceProp_t, of which hwcheck needs `name` and `gcnArchName`.
template <std::size_t kTargetOffset, std::size_t kBytes>
struct alignas(8) Properties {
  std::array<char, 256> name{};
  std::array<char, kTargetOffset - 256> between{};
  std::array<char, 256> target{};  ///< Such as "gfx942:sramecc+:xnack-".
  std::array<char, kBytes - kTargetOffset - 256> rest{};
};
using Rocm5Properties = Properties<396, 792>;
using Rocm6Properties = Properties<1160, 1472>;  ///< And those of ROCm 7.

inline constexpr Function<Result(unsigned)> kInit{"hipInit"};
inline constexpr Function<Result(int*)> kGetDeviceCount{"hipGetDeviceCount"};
inline constexpr Function<Result(int*)> kRuntimeGetVersion{"hipRuntimeGetVersion"};
inline constexpr Function<const char*(Result)> kGetErrorName{"hipGetErrorName"};
inline constexpr Function<Result(Rocm5Properties*, int)> kGetRocm5Properties{
    "hipGetDeviceProperties"};
inline constexpr Function<Result(Rocm6Properties*, int)> kGetRocm6Properties{
    "hipGetDevicePropertiesR0600"};
inline constexpr Function<Result(void**, std::size_t)> kMalloc{"hipMalloc"};
inline constexpr Function<Result(void*)> kFree{"hipFree"};
inline constexpr Function<Result(void*, const void*, std::size_t, int)> kMemcpy{"hipMemcpy"};
inline constexpr Function<Result(Handle*, const void*)> kModuleLoadData{"hipModuleLoadData"};
inline constexpr Function<Result(Handle)> kModuleUnload{"hipModuleUnload"};
inline constexpr Function<Result(Handle*, Handle, const char*)> kModuleGetFunction{
    "hipModuleGetFunction"};
inline constexpr Function<Result(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, Handle, void**, void**)>
    kModuleLaunchKernel{"hipModuleLaunchKernel"};
/// Since ROCm 7.
inline constexpr Function<Result(const LaunchSettings*, Handle, void**, void**)> kLaunchKernelEx{
    "hipDrvLaunchKernelEx"};
inline constexpr Function<Result(Handle)> kStreamQuery{"hipStreamQuery"};
inline constexpr Function<Result()> kDeviceSynchronize{"hipDeviceSynchronize"};

}  // namespace gpusim::hwcheck::hip
