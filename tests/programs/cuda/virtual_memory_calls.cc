// Right and wrong calls for virtual memory. virtual_memory_calls.txt is what a GPU printed.
#include <cuda.h>

#include "check.h"

#define SHOW(call) std::printf("%s: %lld\n", #call, static_cast<long long>(call))

constexpr size_t G = 2 << 20;
const CUmemAllocationProp plain{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
const CUmemAccessDesc grant{plain.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

CUresult create(size_t size, int handle_types = 0, int device = 0) {
  CUmemAllocationProp properties = plain;
  properties.requestedHandleTypes = CUmemAllocationHandleType(handle_types);
  properties.location.id = device;
  CUmemGenericAllocationHandle handle;
  return cuMemCreate(&handle, size, &properties, 0);
}

long long attribute(CUpointer_attribute which, CUdeviceptr address) {
  long long value = 0;
  const CUresult result = cuPointerGetAttribute(&value, which, address);
  return result == CUDA_SUCCESS ? value : -result;
}

int main() {
  CUDA(cudaFree(nullptr));
  size_t size = 0;
  const CUmemAllocationProp blank{};
  SHOW(cuMemGetAllocationGranularity(&size, &blank, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  SHOW(cuMemGetAllocationGranularity(&size, &plain, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  SHOW(size);
  SHOW(create(0));
  SHOW(create(4096));
  SHOW(create(size_t{1} << 40));
  SHOW(create(G, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
  SHOW(create(G, CU_MEM_HANDLE_TYPE_FABRIC));
  SHOW(create(G, CU_MEM_HANDLE_TYPE_WIN32));
  SHOW(create(G, 0, 5));

  CUdeviceptr v, base;
  SHOW(cuMemAddressReserve(&v, 4096, 0, 0, 0));
  SHOW(cuMemAddressReserve(&v, G, 3, 0, 0));
  SHOW(cuMemAddressReserve(&v, G, 0, 4096, 0));
  SHOW(cuMemAddressReserve(&v, size_t{90} << 30, 0, 0, 0));
  SHOW(cuMemAddressReserve(&v, 8 * G, 0, 0, 0));
  SHOW(cuMemGetAddressRange(&base, &size, v));
  SHOW(cuMemSetAccess(v, G, &grant, 1));
  SHOW(cuMemUnmap(v, G));
  SHOW(cuMemUnmap(v, 4096));
  SHOW(cuMemUnmap(v, 0));

  CUmemGenericAllocationHandle two, one;
  CUDA(cuMemCreate(&two, 2 * G, &plain, 0));
  CUDA(cuMemCreate(&one, G, &plain, 0));
  SHOW(cuMemMap(v, G, G, two, 0));
  SHOW(cuMemMap(v, G, 0, two, 0));
  SHOW(cuMemMap(v, 2 * G, 0, one, 0));
  SHOW(cuMemMap(v + 4096, G, 0, one, 0));
  SHOW(cuMemMap(v, 2 * G, 0, two, 0));
  SHOW(cuMemMap(v + G, G, 0, one, 0));
  SHOW(cuMemMap(v + 2 * G, G, 0, one, 0));
  SHOW(attribute(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, v));
  SHOW(cuMemSetAccess(v, G, &grant, 1));
  SHOW(cuMemSetAccess(v, 4 * G, &grant, 1));
  SHOW(cuMemSetAccess(v, 3 * G, &grant, 1));
  SHOW(cuMemGetAddressRange(&base, &size, v + 2 * G + 8));
  SHOW(base - v + size);
  SHOW(attribute(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, v + 2 * G) - v);
  SHOW(attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, v + 2 * G));
  SHOW(attribute(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, v + 2 * G + 8) - v);
  SHOW(attribute(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, v + 2 * G + 8));
  SHOW(attribute(CU_POINTER_ATTRIBUTE_MAPPED, v));
  SHOW(attribute(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, v));
  SHOW(attribute(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, v));
  SHOW(cuMemsetD8(v, 1, 3 * G));
  SHOW(download(reinterpret_cast<int*>(v + 2 * G - 2), 1)[0]);
  SHOW(cuMemFree(v));

  SHOW(cuMemAddressFree(v, 8 * G));
  SHOW(cuMemUnmap(v, G));
  SHOW(cuMemUnmap(v + G, 2 * G));
  SHOW(cuMemUnmap(v, 4 * G));
  SHOW(cuMemGetAddressRange(&base, &size, v + 2 * G));
  SHOW(cuMemRelease(two));
  SHOW(cuMemRelease(one));
  SHOW(cuMemAddressFree(v, G));
  SHOW(cuMemAddressFree(v, 8 * G));
  SHOW(cuMemUnmap(v, G));
}
