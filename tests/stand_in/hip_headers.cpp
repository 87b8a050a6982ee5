// Holds hwcheck/hip/api.h to HIP's own headers. It passes by compiling.
#if __has_include(<hip/hip_runtime_api.h>)

#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <string_view>
#include <type_traits>

#include "hwcheck/hip/api.h"

namespace gpusim::hwcheck::hip {
namespace {

/// What api.h has in the place of one of HIP's types.
template <class T>
struct Ours {
  static_assert(!std::is_enum_v<T> || sizeof(std::conditional_t<std::is_enum_v<T>, T, int>) == 4);
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
struct Ours<T*> {
  using Type = typename Ours<T>::Type*;
};
template <class Returned, class... Parameters>
struct Ours<Returned(Parameters...)> {
  using Type = typename Ours<Returned>::Type(typename Ours<Parameters>::Type...);
};
template <>
struct Ours<hipError_t> {
  static_assert(sizeof(hipError_t) == sizeof(Result));
  using Type = Result;
};
template <>
struct Ours<hipModule_t> : Ours<Handle> {};
template <>
struct Ours<hipFunction_t> : Ours<Handle> {};
template <>
struct Ours<hipStream_t> : Ours<Handle> {};
template <>
struct Ours<hipDeviceProp_t>
    : Ours<std::conditional_t<HIP_VERSION_MAJOR >= 6, Rocm6Properties, Rocm5Properties>> {};

#define GPUSIM_SPELLING(name) #name
/// `theirs` may be a macro, which gives the symbol's name.
#define GPUSIM_SAME_FUNCTION(ours, theirs)                                 \
  static_assert(std::string_view((ours).name) == GPUSIM_SPELLING(theirs)); \
  static_assert(std::is_same_v<decltype(ours)::Type, Ours<decltype(theirs)>::Type>)

GPUSIM_SAME_FUNCTION(kInit, hipInit);
GPUSIM_SAME_FUNCTION(kGetDeviceCount, hipGetDeviceCount);
GPUSIM_SAME_FUNCTION(kRuntimeGetVersion, hipRuntimeGetVersion);
GPUSIM_SAME_FUNCTION(kGetErrorName, hipGetErrorName);
GPUSIM_SAME_FUNCTION(kFree, hipFree);
GPUSIM_SAME_FUNCTION(kMemcpy, hipMemcpy);
GPUSIM_SAME_FUNCTION(kModuleLoadData, hipModuleLoadData);
GPUSIM_SAME_FUNCTION(kModuleUnload, hipModuleUnload);
GPUSIM_SAME_FUNCTION(kModuleGetFunction, hipModuleGetFunction);
GPUSIM_SAME_FUNCTION(kModuleLaunchKernel, hipModuleLaunchKernel);
GPUSIM_SAME_FUNCTION(kStreamQuery, hipStreamQuery);
GPUSIM_SAME_FUNCTION(kDeviceSynchronize, hipDeviceSynchronize);

// This one is overloaded, so a cast must pick it.
static_assert(std::string_view(kMalloc.name) == GPUSIM_SPELLING(hipMalloc));
static_assert(std::is_same_v<
              decltype(kMalloc)::Type*,
              Ours<decltype(static_cast<hipError_t (*)(void**, std::size_t)>(hipMalloc))>::Type>);

static_assert(Result::kSuccess == int{hipSuccess} && Result::kNoDevice == int{hipErrorNoDevice} &&
              Result::kNotReady == int{hipErrorNotReady});
static_assert(kHostToDevice == hipMemcpyHostToDevice && kDeviceToHost == hipMemcpyDeviceToHost);

// HIP casts its tags to pointers, which no constant expression may do.
constexpr bool is_tag(std::string_view spelling, std::uintptr_t tag) {
  return spelling.starts_with("((void*)0x0") && spelling[11] - '0' == static_cast<int>(tag) &&
         spelling.substr(12) == ")";
}
#define GPUSIM_EXPANSION(macro) GPUSIM_SPELLING(macro)
static_assert(is_tag(GPUSIM_EXPANSION(HIP_LAUNCH_PARAM_BUFFER_POINTER), kArgumentBuffer));
static_assert(is_tag(GPUSIM_EXPANSION(HIP_LAUNCH_PARAM_BUFFER_SIZE), kArgumentBytes));
static_assert(is_tag(GPUSIM_EXPANSION(HIP_LAUNCH_PARAM_END), kEndOfExtra));

using OurProperties = Ours<hipDeviceProp_t>::Type;
static_assert(sizeof(OurProperties) == sizeof(hipDeviceProp_t));
static_assert(offsetof(OurProperties, name) == offsetof(hipDeviceProp_t, name));
static_assert(offsetof(OurProperties, target) == offsetof(hipDeviceProp_t, gcnArchName));

#if HIP_VERSION_MAJOR >= 6
GPUSIM_SAME_FUNCTION(kGetRocm6Properties, hipGetDeviceProperties);
#else
GPUSIM_SAME_FUNCTION(kGetRocm5Properties, hipGetDeviceProperties);
#endif

#if HIP_VERSION_MAJOR >= 7
template <>
struct Ours<const HIP_LAUNCH_CONFIG> : Ours<const LaunchSettings> {};
GPUSIM_SAME_FUNCTION(kLaunchKernelEx, hipDrvLaunchKernelEx);
static_assert(sizeof(LaunchAttribute) == sizeof(hipLaunchAttribute));
static_assert(offsetof(LaunchAttribute, value) == offsetof(hipLaunchAttribute, val));
static_assert(sizeof(LaunchSettings) == sizeof(HIP_LAUNCH_CONFIG));
static_assert(offsetof(LaunchSettings, block) == offsetof(HIP_LAUNCH_CONFIG, blockDimX));
static_assert(offsetof(LaunchSettings, shared_bytes) ==
              offsetof(HIP_LAUNCH_CONFIG, sharedMemBytes));
static_assert(offsetof(LaunchSettings, attributes) == offsetof(HIP_LAUNCH_CONFIG, attrs));
static_assert(offsetof(LaunchSettings, attribute_count) == offsetof(HIP_LAUNCH_CONFIG, numAttrs));
#endif

}  // namespace
}  // namespace gpusim::hwcheck::hip

#endif
