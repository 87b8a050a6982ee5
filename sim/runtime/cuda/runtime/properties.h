// cudaDeviceProp, as the attributes that its members repeat.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace gpusim::cuda {

struct DevicePropertiesHead {
  std::array<char, 256> name;
  std::array<char, 16> uuid;
  std::array<char, 12> windows_only;
  std::size_t total_bytes;
};

inline constexpr std::size_t kDevicePropertiesBytes = GPUSIM_CUDA_MAJOR == 12 ? 1032 : 1008;

struct DeviceProperty {
  const char* name;
  std::size_t bytes;              ///< Of each element.
  std::array<int, 3> attributes;  ///< One CUdevice_attribute for each element, then zeros.
  int only_in = GPUSIM_CUDA_MAJOR;
};

inline constexpr std::size_t kInt = sizeof(int);
inline constexpr std::size_t kSize = sizeof(std::size_t);

/// What follows the head, in order.
inline const std::initializer_list<DeviceProperty> kDeviceProperties{
    {"sharedMemPerBlock", kSize, {8}},
    {"regsPerBlock", kInt, {12}},
    {"warpSize", kInt, {10}},
    {"memPitch", kSize, {11}},
    {"maxThreadsPerBlock", kInt, {1}},
    {"maxThreadsDim", kInt, {2, 3, 4}},
    {"maxGridSize", kInt, {5, 6, 7}},
    {"clockRate", kInt, {13}, 12},
    {"totalConstMem", kSize, {9}},
    {"major", kInt, {75}},
    {"minor", kInt, {76}},
    {"textureAlignment", kSize, {14}},
    {"texturePitchAlignment", kSize, {51}},
    {"deviceOverlap", kInt, {15}, 12},
    {"multiProcessorCount", kInt, {16}},
    {"kernelExecTimeoutEnabled", kInt, {17}, 12},
    {"integrated", kInt, {18}},
    {"canMapHostMemory", kInt, {19}},
    {"computeMode", kInt, {20}, 12},
    {"maxTexture1D", kInt, {21}},
    {"maxTexture1DMipmap", kInt, {77}},
    {"maxTexture1DLinear", kInt, {69}, 12},
    {"maxTexture2D", kInt, {22, 23}},
    {"maxTexture2DMipmap", kInt, {73, 74}},
    {"maxTexture2DLinear", kInt, {70, 71, 72}},
    {"maxTexture2DGather", kInt, {45, 46}},
    {"maxTexture3D", kInt, {24, 25, 26}},
    {"maxTexture3DAlt", kInt, {47, 48, 49}},
    {"maxTextureCubemap", kInt, {52}},
    {"maxTexture1DLayered", kInt, {42, 43}},
    {"maxTexture2DLayered", kInt, {27, 28, 29}},
    {"maxTextureCubemapLayered", kInt, {53, 54}},
    {"maxSurface1D", kInt, {55}},
    {"maxSurface2D", kInt, {56, 57}},
    {"maxSurface3D", kInt, {58, 59, 60}},
    {"maxSurface1DLayered", kInt, {61, 62}},
    {"maxSurface2DLayered", kInt, {63, 64, 65}},
    {"maxSurfaceCubemap", kInt, {66}},
    {"maxSurfaceCubemapLayered", kInt, {67, 68}},
    {"surfaceAlignment", kSize, {30}},
    {"concurrentKernels", kInt, {31}},
    {"ECCEnabled", kInt, {32}},
    {"pciBusID", kInt, {33}},
    {"pciDeviceID", kInt, {34}},
    {"pciDomainID", kInt, {50}},
    {"tccDriver", kInt, {35}},
    {"asyncEngineCount", kInt, {40}},
    {"unifiedAddressing", kInt, {41}},
    {"memoryClockRate", kInt, {36}, 12},
    {"memoryBusWidth", kInt, {37}},
    {"l2CacheSize", kInt, {38}},
    {"persistingL2CacheMaxSize", kInt, {108}},
    {"maxThreadsPerMultiProcessor", kInt, {39}},
    {"streamPrioritiesSupported", kInt, {78}},
    {"globalL1CacheSupported", kInt, {79}},
    {"localL1CacheSupported", kInt, {80}},
    {"sharedMemPerMultiprocessor", kSize, {81}},
    {"regsPerMultiprocessor", kInt, {82}},
    {"managedMemory", kInt, {83}},
    {"isMultiGpuBoard", kInt, {84}},
    {"multiGpuBoardGroupID", kInt, {85}},
    {"hostNativeAtomicSupported", kInt, {86}},
    {"singleToDoublePrecisionPerfRatio", kInt, {87}, 12},
    {"pageableMemoryAccess", kInt, {88}},
    {"concurrentManagedAccess", kInt, {89}},
    {"computePreemptionSupported", kInt, {90}},
    {"canUseHostPointerForRegisteredMem", kInt, {91}},
    {"cooperativeLaunch", kInt, {95}},
    {"cooperativeMultiDeviceLaunch", kInt, {96}, 12},
    {"sharedMemPerBlockOptin", kSize, {97}},
    {"pageableMemoryAccessUsesHostPageTables", kInt, {100}},
    {"directManagedMemAccessFromHost", kInt, {101}},
    {"maxBlocksPerMultiProcessor", kInt, {106}},
    {"accessPolicyMaxWindowSize", kInt, {109}},
    {"reservedSharedMemPerBlock", kSize, {111}},
    {"hostRegisterSupported", kInt, {99}},
    {"sparseCudaArraySupported", kInt, {112}},
    {"hostRegisterReadOnlySupported", kInt, {113}},
    {"timelineSemaphoreInteropSupported", kInt, {114}},
    {"memoryPoolsSupported", kInt, {115}},
    {"gpuDirectRDMASupported", kInt, {116}},
    {"gpuDirectRDMAFlushWritesOptions", kInt, {117}},
    {"gpuDirectRDMAWritesOrdering", kInt, {118}},
    {"memoryPoolSupportedHandleTypes", kInt, {119}},
    {"deferredMappingCudaArraySupported", kInt, {121}},
    {"ipcEventSupported", kInt, {125}},
    {"clusterLaunch", kInt, {120}},
    {"unifiedFunctionPointers", kInt, {129}},
    {"deviceNumaConfig", kInt, {130}, 13},
    {"deviceNumaId", kInt, {131}, 13},
    {"mpsEnabled", kInt, {133}, 13},
    {"hostNumaId", kInt, {134}, 13},
    {"gpuPciDeviceID", kInt, {139}, 13},
    {"gpuPciSubsystemID", kInt, {140}, 13},
    {"hostNumaMultinodeIpcSupported", kInt, {143}, 13},
};

/// Calls `visit(property, attribute, offset)` for each element of each member.
template <class Visit>
void for_each_device_property(Visit visit) {
  std::size_t offset = sizeof(DevicePropertiesHead);
  for (const DeviceProperty& property : kDeviceProperties) {
    for (const int attribute : property.attributes) {
      if (attribute == 0 || property.only_in != GPUSIM_CUDA_MAJOR) continue;
      offset += offset % property.bytes;
      visit(property, attribute, offset);
      offset += property.bytes;
    }
  }
}

}  // namespace gpusim::cuda
