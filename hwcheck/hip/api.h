// The part of HIP's runtime API that hwcheck uses. It is declared here so that building needs no
// ROCm; tests/stand_in/hip_headers.cpp holds it to the real headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hwcheck/launch_abi.h"

namespace gpusim::hwcheck::hip {

inline constexpr Status kNoDevice = 100;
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

template <class Signature>
struct Function {
  using Type = Signature;
  const char* name;
};

inline constexpr Function<Status(unsigned)> kInit{"hipInit"};
inline constexpr Function<Status(int*)> kGetDeviceCount{"hipGetDeviceCount"};
inline constexpr Function<Status(int*)> kRuntimeGetVersion{"hipRuntimeGetVersion"};
inline constexpr Function<const char*(Status)> kGetErrorName{"hipGetErrorName"};
inline constexpr Function<Status(Rocm5Properties*, int)> kGetRocm5Properties{
    "hipGetDeviceProperties"};
inline constexpr Function<Status(Rocm6Properties*, int)> kGetRocm6Properties{
    "hipGetDevicePropertiesR0600"};
inline constexpr Function<Status(void**, std::size_t)> kMalloc{"hipMalloc"};
inline constexpr Function<Status(void*)> kFree{"hipFree"};
inline constexpr Function<Status(void*, const void*, std::size_t, int)> kMemcpy{"hipMemcpy"};
inline constexpr Function<Status(Handle*, const void*)> kModuleLoadData{"hipModuleLoadData"};
inline constexpr Function<Status(Handle)> kModuleUnload{"hipModuleUnload"};
inline constexpr Function<Status(Handle*, Handle, const char*)> kModuleGetFunction{
    "hipModuleGetFunction"};
inline constexpr Function<Status(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, Handle, void**, void**)>
    kModuleLaunchKernel{"hipModuleLaunchKernel"};
/// Since ROCm 7.
inline constexpr Function<Status(const LaunchSettings*, Handle, void**, void**)> kLaunchKernelEx{
    "hipDrvLaunchKernelEx"};
inline constexpr Function<Status(Handle)> kStreamQuery{"hipStreamQuery"};
inline constexpr Function<Status()> kDeviceSynchronize{"hipDeviceSynchronize"};

}  // namespace gpusim::hwcheck::hip
