// The device, its properties and its limits.
#include <cstring>

#include "sim/runtime/cuda/runtime/properties.h"
#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kMapsHostMemory = 8;

Result read_device_properties(void* properties, int device) {
  if (properties == nullptr) return kInvalidValue;
  DevicePropertiesHead head{};
  if (const Result known = cuDeviceTotalMem_v2(&head.total_bytes, device); known != kSuccess)
    return known;
  cuDeviceGetName(head.name.data(), head.name.size(), device);
  cuDeviceGetUuid_v2(head.uuid.data(), device);
  std::memset(properties, 0, kDevicePropertiesBytes);
  std::memcpy(properties, &head, sizeof head);
  for_each_device_property([&](const DeviceProperty&, int attribute, std::size_t offset) {
    // A size's high half stays zero.
    cuDeviceGetAttribute(static_cast<int*>(properties) + offset / sizeof(int), attribute, device);
  });
  return kSuccess;
}

}  // namespace

extern "C" {

Result cudaGetDeviceCount(int* count) { return via_driver(cuDeviceGetCount, count); }
Result cudaGetDevice(int* device) { return via_driver(cuDeviceGet, device, 0); }
Result cudaChooseDevice(int* device, const void* /*wishes*/) { return cudaGetDevice(device); }
Result cudaSetDevice(int device) { return via_driver(cuDeviceGet, &device, device); }
Result cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  return cudaSetDevice(device);
}
Result cudaSetDeviceFlags(unsigned flags) {
  return via_driver(cuDevicePrimaryCtxSetFlags_v2, 0, flags);
}

Result cudaGetDeviceFlags(unsigned* flags) {
  const Result result = via_driver(cuCtxGetFlags, flags);
  if (result == kSuccess) *flags |= kMapsHostMemory;
  return result;
}

Result cudaGetDeviceProperties(void* properties, int device) {
  return via_driver(read_device_properties, properties, device);
}
Result cudaDeviceGetAttribute(int* value, int attribute, int device) {
  return via_driver(cuDeviceGetAttribute, value, attribute, device);
}
Result cudaDeviceGetPCIBusId(char* text, int room, int device) {
  return via_driver(cuDeviceGetPCIBusId, text, room, device);
}
Result cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return via_driver(cuDeviceCanAccessPeer, can, device, peer);
}
Result cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return via_driver(cuCtxGetStreamPriorityRange, least, greatest);
}
Result cudaDeviceGetLimit(std::size_t* value, int limit) {
  return via_driver(cuCtxGetLimit, value, limit);
}
Result cudaDeviceSetLimit(int limit, std::size_t value) {
  return via_driver(cuCtxSetLimit, limit, value);
}
Result cudaDeviceGetCacheConfig(int* preference) {
  return via_driver(cuCtxGetCacheConfig, preference);
}
Result cudaDeviceSetCacheConfig(int preference) {
  return via_driver(cuCtxSetCacheConfig, preference);
}
/// No GPU since Kepler has had a choice of bank width.
Result cudaDeviceSetSharedMemConfig(int /*width*/) { return remembered(enter_runtime()); }
Result cudaCtxResetPersistingL2Cache() { return via_driver(cuCtxResetPersistingL2Cache); }
Result cudaDeviceSynchronize() { return via_driver(cuCtxSynchronize); }
Result cudaDeviceReset() { return via_driver(cuDevicePrimaryCtxReset_v2, 0); }

#if GPUSIM_CUDA_MAJOR == 12
Result cudaGetDeviceProperties_v2(void* properties, int device) {
  return cudaGetDeviceProperties(properties, device);
}
Result cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
Result cudaThreadExit() { return cudaDeviceReset(); }
#endif
}

}  // namespace gpusim::cuda
