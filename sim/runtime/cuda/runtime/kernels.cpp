// Launches, kernels' attributes, and occupancy.
#include <array>
#include <climits>
#include <utility>

#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {

/// cudaLaunchConfig_t.
struct RuntimeLaunch {
  Dim3 grid;
  Dim3 block;
  std::size_t shared_bytes = 0;
  Handle stream = nullptr;
  const LaunchAttribute* attributes = nullptr;
  unsigned attribute_count = 0;
};

/// cudaFuncAttributes.
struct KernelProperties {
  std::array<std::size_t, 3> sizes;
  std::array<int, 13> numbers;
  std::array<int, 16> reserved;
};

namespace {

/// What <<<...>>> has been given. The arguments of a launch may contain another.
thread_local std::array<RuntimeLaunch, 16> pending_launches;
thread_local std::size_t pending_count = 0;
/// The next launch is that of a <<<...>>>, which has no result.
thread_local bool launch_has_no_result = false;

template <class Call>
Result with_kernel(const void* function, Call call) {
  Handle kernel = nullptr;
  const Result found = find_kernel(function, kernel);
  return remembered(found != kSuccess ? found : call(kernel));
}

LaunchSettings for_driver(const RuntimeLaunch& launch) {
  const unsigned shared_bytes = launch.shared_bytes < UINT_MAX ? launch.shared_bytes : UINT_MAX;
  return {launch.grid,   launch.block,      shared_bytes,
          launch.stream, launch.attributes, launch.attribute_count};
}

bool fits_every_gpu(const RuntimeLaunch& launch) {
  const auto fits = [](Dim3 extent, Dim3 most) {
    return extent.x - 1 < most.x && extent.y - 1 < most.y && extent.z - 1 < most.z;
  };
  return fits(launch.grid, {INT_MAX, 65535, 65535}) && fits(launch.block, {1024, 1024, 64}) &&
         launch.block.x * launch.block.y * launch.block.z <= 1024;
}

Result launch_kernel(const RuntimeLaunch& launch, const void* function, void** arguments) {
  const bool drops_result = std::exchange(launch_has_no_result, false);
  return with_kernel(function, [&](Handle kernel) {
    const LaunchSettings settings = for_driver(launch);
    const Result result = cuLaunchKernelEx(&settings, kernel, arguments, nullptr);
    if (result != kSuccess && drops_result) gpusim_launch_result_dropped();
    const bool is_misshapen = kIsCuda12 && result == kInvalidValue && !fits_every_gpu(launch);
    return remembered_launch(is_misshapen ? kInvalidConfiguration : result);
  });
}

Result read_kernel_properties(KernelProperties& properties, Handle kernel) {
  using enum FunctionAttribute;
  constexpr std::array kSizes{kStaticSharedBytes, kConstantBytes, kLocalBytes};
  constexpr std::array kNumbers{kMaxThreads,         kRegisters,        kPtxVersion,
                                kBinaryVersion,      kCacheMode,        kMaxDynamicSharedBytes,
                                kCarveout,           kClusterMustBeSet, kClusterWidth,
                                kClusterHeight,      kClusterDepth,     kClusterPolicy,
                                kAllowsLargeClusters};
  Result result = kSuccess;
  const auto read = [&](FunctionAttribute attribute) {
    int value = 0;
    result = cuFuncGetAttribute(&value, attribute, kernel);
    return value;
  };
  properties = {};
  for (std::size_t i = 0; i < kSizes.size(); ++i) properties.sizes[i] = read(kSizes[i]);
  for (std::size_t i = 0; i < kNumbers.size(); ++i) properties.numbers[i] = read(kNumbers[i]);
  return result;
}

Result ask_about_clusters(Result (*ask)(int*, Handle, const LaunchSettings*), int* answer,
                          const void* function, const RuntimeLaunch* launch) {
  if (launch == nullptr) return remembered(kInvalidValue);
  const LaunchSettings settings = for_driver(*launch);
  return with_kernel(function, [&](Handle kernel) { return ask(answer, kernel, &settings); });
}

}  // namespace

extern "C" {

unsigned __cudaPushCallConfiguration(Dim3 grid, Dim3 block, std::size_t shared_bytes,
                                     Handle stream) {
  if (pending_count == pending_launches.size())
    gpusim_not_modelled("launches within launches' arguments, this deep");
  pending_launches[pending_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

Result __cudaPopCallConfiguration(Dim3* grid, Dim3* block, std::size_t* shared_bytes,
                                  Handle* stream) {
  if (pending_count == 0) return remembered(kMissingConfiguration);
  const RuntimeLaunch& launch = pending_launches[--pending_count];
  *grid = launch.grid;
  *block = launch.block;
  *shared_bytes = launch.shared_bytes;
  *stream = launch.stream;
  launch_has_no_result = true;
  return kSuccess;
}

Result cudaGetKernel(Handle* kernel, const void* function) {
  return remembered(kernel != nullptr ? find_kernel(function, *kernel) : kInvalidValue);
}
Result cudaGetFuncBySymbol(Handle* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}
Result __cudaGetKernel(Handle* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

Result cudaLaunchKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                        std::size_t shared_bytes, Handle stream) {
  return launch_kernel({grid, block, shared_bytes, stream}, function, arguments);
}

Result __cudaLaunchKernel(Handle kernel, Dim3 grid, Dim3 block, void** arguments,
                          std::size_t shared_bytes, Handle stream) {
  return launch_kernel({grid, block, shared_bytes, stream}, kernel, arguments);
}

Result cudaLaunchKernelExC(const RuntimeLaunch* launch, const void* function, void** arguments) {
  return launch != nullptr ? launch_kernel(*launch, function, arguments)
                           : remembered(kInvalidValue);
}

Result cudaLaunchCooperativeKernel(const void* function, Dim3 grid, Dim3 block, void** arguments,
                                   std::size_t shared_bytes, Handle stream) {
  const LaunchAttribute cooperative{LaunchAttribute::kCooperative, {std::byte{1}}};
  return launch_kernel({grid, block, shared_bytes, stream, &cooperative, 1}, function, arguments);
}

Result cudaFuncGetAttributes(KernelProperties* properties, const void* function) {
  if (properties == nullptr) return remembered(kInvalidValue);
  return with_kernel(function,
                     [&](Handle kernel) { return read_kernel_properties(*properties, kernel); });
}

Result cudaFuncSetAttribute(const void* function, FunctionAttribute attribute, int value) {
  return with_kernel(function,
                     [&](Handle kernel) { return cuFuncSetAttribute(kernel, attribute, value); });
}

Result cudaKernelSetAttributeForDevice(Handle kernel, FunctionAttribute attribute, int value,
                                       int device) {
  return with_kernel(
      kernel, [&](Handle found) { return cuKernelSetAttribute(attribute, value, found, device); });
}

Result cudaFuncSetCacheConfig(const void* function, int preference) {
  return with_kernel(function,
                     [&](Handle kernel) { return cuFuncSetCacheConfig(kernel, preference); });
}

/// No GPU since Kepler has had a choice of bank width.
Result cudaFuncSetSharedMemConfig(const void* function, int /*width*/) {
  return cudaFuncSetCacheConfig(function, 0);
}

Result cudaFuncGetName(const char** name, const void* function) {
  return with_kernel(function, [&](Handle kernel) { return cuFuncGetName(name, kernel); });
}

Result cudaFuncGetParamInfo(const void* function, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  return with_kernel(
      function, [&](Handle kernel) { return cuFuncGetParamInfo(kernel, index, offset, size); });
}

Result cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                     std::size_t shared_bytes) {
  return with_kernel(function, [&](Handle kernel) {
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared_bytes);
  });
}

Result cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                              int threads, std::size_t shared_bytes,
                                                              unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}

Result cudaOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, const void* function,
                                                 int blocks, int threads) {
  return with_kernel(function, [&](Handle kernel) {
    return cuOccupancyAvailableDynamicSMemPerBlock(bytes, kernel, blocks, threads);
  });
}

Result cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                      const RuntimeLaunch* launch) {
  return ask_about_clusters(cuOccupancyMaxActiveClusters, clusters, function, launch);
}

Result cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                            const RuntimeLaunch* launch) {
  return ask_about_clusters(cuOccupancyMaxPotentialClusterSize, blocks, function, launch);
}
}

}  // namespace gpusim::cuda
