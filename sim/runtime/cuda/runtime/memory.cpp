// Allocations, and what is known about them.
#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {

/// The start of cudaPointerAttributes.
struct PointerProperties {
  enum Type : int { kUnregistered, kHost, kDevice, kManaged };
  static constexpr int kNoDevice = -2;

  Type type;
  int device;
  const void* on_device;
  const void* on_host;
};

namespace {

/// The driver refuses to allocate nothing.
Result allocate_nothing(Address* address) {
  if (address == nullptr) return remembered(kInvalidValue);
  *address = 0;
  return remembered(enter_runtime());
}

}  // namespace

extern "C" {

Result cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return via_driver(cuMemGetInfo_v2, free, total);
}

Result cudaMalloc(Address* address, std::size_t size) {
  return size == 0 ? allocate_nothing(address) : via_driver(cuMemAlloc_v2, address, size);
}

Result cudaMallocManaged(Address* address, std::size_t size, unsigned flags) {
  return size == 0 ? allocate_nothing(address)
                   : via_driver(cuMemAllocManaged, address, size, flags);
}

Result cudaMallocPitch(Address* address, std::size_t* pitch, std::size_t width,
                       std::size_t height) {
  if (width == 0 || height == 0) return allocate_nothing(address);
  return via_driver(cuMemAllocPitch_v2, address, pitch, width, height, 4U);
}

Result cudaMalloc3D(Pitched* memory, Triple extent) {
  if (memory == nullptr) return remembered(kInvalidValue);
  Address address = 0;
  std::size_t pitch = 0;
  const Result result = cudaMallocPitch(&address, &pitch, extent.x, extent.y * extent.z);
  *memory = {pointer_to(address), pitch, extent.x, extent.y};
  return result;
}

Result cudaMallocAsync(Address* address, std::size_t size, Handle stream) {
  return via_driver(cuMemAllocAsync, address, size, stream);
}
Result cudaMallocFromPoolAsync(Address* address, std::size_t size, Handle pool, Handle stream) {
  return via_driver(cuMemAllocFromPoolAsync, address, size, pool, stream);
}
Result cudaMallocHost(void** pointer, std::size_t size) {
  return via_driver(cuMemHostAlloc, pointer, size, 0U);
}
Result cudaHostAlloc(void** pointer, std::size_t size, unsigned flags) {
  return via_driver(cuMemHostAlloc, pointer, size, flags);
}
Result cudaFree(Address address) { return via_driver(cuMemFree_v2, address); }
Result cudaFreeAsync(Address address, Handle stream) {
  return via_driver(cuMemFreeAsync, address, stream);
}
Result cudaFreeHost(void* pointer) { return via_driver(cuMemFreeHost, pointer); }
Result cudaHostRegister(void* pointer, std::size_t size, unsigned flags) {
  return via_driver(cuMemHostRegister_v2, pointer, size, flags);
}
Result cudaHostUnregister(void* pointer) { return via_driver(cuMemHostUnregister, pointer); }
Result cudaHostGetFlags(unsigned* flags, void* pointer) {
  return via_driver(cuMemHostGetFlags, flags, pointer);
}
Result cudaHostGetDevicePointer(Address* address, void* pointer, unsigned flags) {
  return via_driver(cuMemHostGetDevicePointer_v2, address, pointer, flags);
}

Result cudaDeviceGetDefaultMemPool(Handle* pool, int device) {
  return via_driver(cuDeviceGetDefaultMemPool, pool, device);
}
Result cudaDeviceGetMemPool(Handle* pool, int device) {
  return via_driver(cuDeviceGetMemPool, pool, device);
}
Result cudaDeviceSetMemPool(int device, Handle pool) {
  return via_driver(cuDeviceSetMemPool, device, pool);
}
Result cudaMemPoolCreate(Handle* pool, const PoolProperties* properties) {
  return via_driver(cuMemPoolCreate, pool, properties);
}
Result cudaMemPoolDestroy(Handle pool) { return via_driver(cuMemPoolDestroy, pool); }
Result cudaMemPoolSetAccess(Handle pool, const AccessGrant* grants, std::size_t count) {
  return via_driver(cuMemPoolSetAccess, pool, grants, count);
}
Result cudaMemPoolGetAccess(AccessGrant::Rights* rights, Handle pool, Location* location) {
  return via_driver(cuMemPoolGetAccess, rights, pool, location);
}
Result cudaMemPoolGetAttribute(Handle pool, int attribute, void* value) {
  return via_driver(cuMemPoolGetAttribute, pool, attribute, value);
}
Result cudaMemPoolSetAttribute(Handle pool, int attribute, void* value) {
  return via_driver(cuMemPoolSetAttribute, pool, attribute, value);
}
Result cudaMemPoolTrimTo(Handle pool, std::size_t kept) {
  return via_driver(cuMemPoolTrimTo, pool, kept);
}

Result cudaStreamAttachMemAsync(Handle stream, Address address, std::size_t size, unsigned flags) {
  return via_driver(cuStreamAttachMemAsync, stream, address, size, flags);
}

#if GPUSIM_CUDA_MAJOR == 12
Result cudaMemPrefetchAsync(Address address, std::size_t size, int device, Handle stream) {
  return via_driver(cuMemPrefetchAsync, address, size, device, stream);
}
Result cudaMemAdvise(Address address, std::size_t size, int advice, int device) {
  return via_driver(cuMemAdvise, address, size, advice, device);
}
Result cudaMemPrefetchAsync_v2(Address address, std::size_t size, Location to, unsigned /*flags*/,
                               Handle stream) {
  return cudaMemPrefetchAsync(address, size, to.id, stream);
}
Result cudaMemAdvise_v2(Address address, std::size_t size, int advice, Location place) {
  return cudaMemAdvise(address, size, advice, place.id);
}
#else
Result cudaMemPrefetchAsync(Address address, std::size_t size, Location to, unsigned /*flags*/,
                            Handle stream) {
  return via_driver(cuMemPrefetchAsync, address, size, to.id, stream);
}
Result cudaMemAdvise(Address address, std::size_t size, int advice, Location place) {
  return via_driver(cuMemAdvise, address, size, advice, place.id);
}
#endif

Result cudaPointerGetAttributes(PointerProperties* properties, const void* pointer) {
  if (properties == nullptr) return remembered(kInvalidValue);
  if (const Result entered = enter_runtime(); entered != kSuccess) return remembered(entered);
  MemoryType type = MemoryType::kUnknown;
  int is_managed = 0;
  int device = 0;
  const void* on_device = nullptr;  // It stays so if the current device has no access.
  cuPointerGetAttribute(&device, PointerAttribute::kDeviceOrdinal, address_of(pointer));
  cuPointerGetAttribute(&on_device, PointerAttribute::kDevicePointer, address_of(pointer));
  cuPointerGetAttribute(&type, PointerAttribute::kMemoryType, address_of(pointer));
  cuPointerGetAttribute(&is_managed, PointerAttribute::kIsManaged, address_of(pointer));
  if (type == MemoryType::kUnknown) {
    *properties = {PointerProperties::kUnregistered, PointerProperties::kNoDevice, nullptr,
                   pointer};
  } else if (type == MemoryType::kDevice && is_managed == 0) {
    *properties = {PointerProperties::kDevice, device, on_device, nullptr};
  } else {
    *properties = {is_managed != 0 ? PointerProperties::kManaged : PointerProperties::kHost, device,
                   pointer, pointer};
  }
  return kSuccess;
}
}

}  // namespace gpusim::cuda
