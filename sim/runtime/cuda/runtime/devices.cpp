// The devices, their properties, their limits and their peers.
#include <cstring>

#include "sim/runtime/cuda/runtime/properties.h"
#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kMapsHostMemory = 8;
constexpr unsigned kHasDeviceFlags = 1;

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
    cuDeviceGetAttribute(reinterpret_cast<int*>(static_cast<char*>(properties) + offset), attribute,
                         device);
  });
  return kSuccess;
}

/// Calls `call(device)` for the current one.
template <class Call>
Result with_current_device(Call call) {
  int device = 0;
  const Result known = via_driver(cuCtxGetDevice, &device);
  return known != kSuccess ? known : remembered(call(device));
}

/// Calls `call(context)` with the primary context of a device other than the current one.
template <class Call>
Result with_peer(int peer, Call call) {
  return with_current_device([&](int device) {
    Handle context = nullptr;
    const Result known = peer == device ? kInvalidDevice : primary_context(peer, context);
    return known != kSuccess ? known : call(context);
  });
}

}  // namespace

extern "C" {

Result cudaGetDeviceCount(int* count) { return via_driver(cuDeviceGetCount, count); }
Result cudaGetDevice(int* device) { return via_driver(cuCtxGetDevice, device); }
Result cudaChooseDevice(int* device, const void* /*wishes*/) { return cudaGetDevice(device); }

Result cudaSetDevice(int device) {
  Handle context = nullptr;
  const Result known = primary_context(device, context);
  return remembered(known != kSuccess ? known : cuCtxSetCurrent(context));
}

Result cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  Handle context = nullptr;
  const Result known = primary_context(device, context);
  if (known != kSuccess || flags != kHasDeviceFlags) return remembered(known);
  return remembered(cuDevicePrimaryCtxSetFlags_v2(device, device_flags));
}

Result cudaSetDeviceFlags(unsigned flags) {
  return with_current_device(
      [&](int device) { return cuDevicePrimaryCtxSetFlags_v2(device, flags); });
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
Result cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return via_driver(cuDeviceGetByPCIBusId, device, text);
}
Result cudaDeviceGetP2PAttribute(int* value, int attribute, int device, int peer) {
  return via_driver(cuDeviceGetP2PAttribute, value, attribute, device, peer);
}
Result cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return with_peer(peer, [&](Handle context) { return cuCtxEnablePeerAccess(context, flags); });
}
Result cudaDeviceDisablePeerAccess(int peer) { return with_peer(peer, cuCtxDisablePeerAccess); }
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
Result cudaDeviceReset() { return with_current_device(cuDevicePrimaryCtxReset_v2); }

#if GPUSIM_CUDA_MAJOR == 12
Result cudaGetDeviceProperties_v2(void* properties, int device) {
  return cudaGetDeviceProperties(properties, device);
}
Result cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
Result cudaThreadExit() { return cudaDeviceReset(); }
#endif
}

}  // namespace gpusim::cuda
