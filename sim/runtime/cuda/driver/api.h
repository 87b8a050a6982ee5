// The functions of libcuda that the runtime, hwcheck or another file of the driver calls.
#pragma once

#include "sim/runtime/cuda/abi.h"

namespace gpusim::cuda {

using HostFunction = void (*)(void* data);
using StreamCallback = void (*)(Handle stream, Result status, void* data);

extern "C" {

/// Reports that `what` is not modelled, and ends the process with status 3.
[[noreturn]] void gpusim_not_modelled(const char* what);
/// A _ptsz or _ptds variant starts (1) or ends (-1), around a call of the plain function.
void gpusim_count_per_thread_call(int change);
/// cudaGetErrorName, or else cudaGetErrorString.
const char* gpusim_runtime_error_text(Result code, bool name);
/// The program does not see the result of the launch that has just failed, as with <<<...>>>.
void gpusim_launch_result_dropped();
/// The calling thread has been given an error by cudaGetLastError or cudaPeekAtLastError.
void gpusim_last_error_read();

Result cuInit(unsigned flags);
Result cuDriverGetVersion(int* version);
Result cuGetErrorName(Result code, const char** name);
Result cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t flags,
                           int* status);

Result cuDeviceGet(int* device, int ordinal);
Result cuDeviceGetCount(int* count);
Result cuDeviceGetName(char* name, int room, int device);
Result cuDeviceGetUuid_v2(void* uuid, int device);
Result cuDeviceGetPCIBusId(char* text, int room, int device);
Result cuDeviceGetAttribute(int* value, int attribute, int device);
Result cuDeviceTotalMem_v2(std::size_t* bytes, int device);
Result cuDeviceCanAccessPeer(int* can, int device, int peer);
Result cuDeviceGetByPCIBusId(int* device, const char* text);
Result cuDeviceGetP2PAttribute(int* value, int attribute, int device, int peer);
Result cuDeviceGetDefaultMemPool(Handle* pool, int device);
Result cuDeviceGetMemPool(Handle* pool, int device);
Result cuDeviceSetMemPool(int device, Handle pool);

Result cuDevicePrimaryCtxRetain(Handle* context, int device);
Result cuDevicePrimaryCtxReset_v2(int device);
Result cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags);
Result cuCtxCreate_v2(Handle* context, unsigned flags, int device);
Result cuCtxGetCurrent(Handle* context);
Result cuCtxSetCurrent(Handle context);
Result cuCtxGetDevice(int* device);
Result cuCtxGetDevice_v2(int* device, Handle context);
Result cuCtxEnablePeerAccess(Handle peer, unsigned flags);
Result cuCtxDisablePeerAccess(Handle peer);
Result cuCtxGetFlags(unsigned* flags);
Result cuCtxSynchronize();
Result cuCtxGetLimit(std::size_t* value, int limit);
Result cuCtxSetLimit(int limit, std::size_t value);
Result cuCtxGetCacheConfig(int* preference);
Result cuCtxSetCacheConfig(int preference);
Result cuCtxGetStreamPriorityRange(int* least, int* greatest);
Result cuCtxResetPersistingL2Cache();
Result cuProfilerStart();
Result cuProfilerStop();

Result cuMemGetInfo_v2(std::size_t* free, std::size_t* total);
Result cuMemAlloc_v2(Address* address, std::size_t size);
Result cuMemAllocPitch_v2(Address* address, std::size_t* pitch, std::size_t width,
                          std::size_t height, unsigned element);
Result cuMemAllocAsync(Address* address, std::size_t size, Handle stream);
Result cuMemAllocManaged(Address* address, std::size_t size, unsigned flags);
Result cuMemHostAlloc(void** pointer, std::size_t size, unsigned flags);
Result cuMemHostRegister_v2(void* pointer, std::size_t size, unsigned flags);
Result cuMemHostUnregister(void* pointer);
Result cuMemHostGetFlags(unsigned* flags, void* pointer);
Result cuMemHostGetDevicePointer_v2(Address* address, void* pointer, unsigned flags);
Result cuMemFree_v2(Address address);
Result cuMemFreeAsync(Address address, Handle stream);
Result cuMemFreeHost(void* pointer);
Result cuMemAllocFromPoolAsync(Address* address, std::size_t size, Handle pool, Handle stream);
Result cuMemPoolCreate(Handle* pool, const PoolProperties* properties);
Result cuMemPoolDestroy(Handle pool);
Result cuMemPoolSetAccess(Handle pool, const AccessGrant* grants, std::size_t count);
Result cuMemPoolGetAccess(AccessGrant::Rights* rights, Handle pool, Location* location);
Result cuMemPoolGetAttribute(Handle pool, int attribute, void* value);
Result cuMemPoolSetAttribute(Handle pool, int attribute, void* value);
Result cuMemPoolTrimTo(Handle pool, std::size_t kept);
Result cuMemPrefetchAsync(Address address, std::size_t size, int device, Handle stream);
Result cuMemAdvise(Address address, std::size_t size, int advice, int device);
Result cuStreamAttachMemAsync(Handle stream, Address address, std::size_t size, unsigned flags);
Result cuPointerGetAttribute(void* value, PointerAttribute attribute, Address address);

Result cuMemcpyHtoD_v2(Address to, const void* from, std::size_t size);
Result cuMemcpyDtoH_v2(void* to, Address from, std::size_t size);
Result cuMemcpy3D_v2(const BoxCopy* copy);
Result cuMemcpy3DAsync_v2(const BoxCopy* copy, Handle stream);
Result cuMemcpy3DPeer(const BoxCopy* copy);
Result cuMemcpy3DPeerAsync(const BoxCopy* copy, Handle stream);
Result cuMemsetD2D8_v2(Address to, std::size_t pitch, std::uint8_t value, std::size_t width,
                       std::size_t height);
Result cuMemsetD2D8Async(Address to, std::size_t pitch, std::uint8_t value, std::size_t width,
                         std::size_t height, Handle stream);

Result cuTensorMapEncodeTiled(void* map, unsigned type, unsigned rank, void* tensor,
                              const std::uint64_t* dims, const std::uint64_t* strides,
                              const std::uint32_t* box, const std::uint32_t* element_strides,
                              unsigned interleave, unsigned swizzle, unsigned promotion,
                              unsigned fill);
Result cuTensorMapEncodeIm2col(void* map, unsigned type, unsigned rank, void* tensor,
                               const std::uint64_t* dims, const std::uint64_t* strides,
                               const std::int32_t* lower, const std::int32_t* upper,
                               unsigned channels, unsigned pixels,
                               const std::uint32_t* element_strides, unsigned interleave,
                               unsigned swizzle, unsigned promotion, unsigned fill);
Result cuTensorMapEncodeIm2colWide(void* map, unsigned type, unsigned rank, void* tensor,
                                   const std::uint64_t* dims, const std::uint64_t* strides,
                                   std::int32_t lower, std::int32_t upper, unsigned channels,
                                   unsigned pixels, const std::uint32_t* element_strides,
                                   unsigned interleave, unsigned mode, unsigned swizzle,
                                   unsigned promotion, unsigned fill);

Result cuModuleLoadDataEx(Handle* module, const void* image, unsigned count, const int* options,
                          void** values);
Result cuModuleUnload(Handle module);
Result cuModuleGetFunction(Handle* function, Handle module, const char* name);
Result cuModuleGetGlobal_v2(Address* address, std::size_t* size, Handle module, const char* name);
Result cuLibraryLoadData(Handle* library, const void* image, const int* jit_options,
                         void** jit_values, unsigned jit_count, const int* options, void** values,
                         unsigned count);
Result cuLibraryLoadFromFile(Handle* library, const char* file, const int* jit_options,
                             void** jit_values, unsigned jit_count, const int* options,
                             void** values, unsigned count);
Result cuLibraryUnload(Handle library);
Result cuLibraryGetKernel(Handle* kernel, Handle library, const char* name);
Result cuLibraryGetKernelCount(unsigned* count, Handle library);
Result cuLibraryEnumerateKernels(Handle* kernels, unsigned most, Handle library);
Result cuLibraryGetGlobal(Address* address, std::size_t* size, Handle library, const char* name);

Result cuFuncGetAttribute(int* value, FunctionAttribute attribute, Handle function);
Result cuFuncSetAttribute(Handle function, FunctionAttribute attribute, int value);
Result cuKernelSetAttribute(FunctionAttribute attribute, int value, Handle kernel, int device);
Result cuFuncSetCacheConfig(Handle function, int preference);
Result cuFuncGetName(const char** name, Handle function);
Result cuFuncGetParamInfo(Handle function, std::size_t index, std::size_t* offset,
                          std::size_t* size);
Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle function, int threads,
                                                   std::size_t shared_bytes);
Result cuOccupancyAvailableDynamicSMemPerBlock(std::size_t* bytes, Handle function, int blocks,
                                               int threads);
Result cuOccupancyMaxActiveClusters(int* clusters, Handle function, const LaunchSettings* settings);
Result cuOccupancyMaxPotentialClusterSize(int* blocks, Handle function,
                                          const LaunchSettings* settings);
Result cuLaunchKernelEx(const LaunchSettings* settings, Handle function, void** arguments,
                        void** extra);
Result cuLaunchCooperativeKernel(Handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned shared_bytes, Handle stream, void** arguments);

Result cuStreamCreateWithPriority(Handle* stream, unsigned flags, int priority);
Result cuStreamDestroy_v2(Handle stream);
Result cuStreamGetFlags(Handle stream, unsigned* flags);
Result cuStreamGetPriority(Handle stream, int* priority);
Result cuStreamGetId(Handle stream, std::uint64_t* id);
Result cuStreamGetDevice(Handle stream, int* device);
Result cuStreamQuery(Handle stream);
Result cuStreamSynchronize(Handle stream);
Result cuStreamWaitEvent(Handle stream, Handle event, unsigned flags);
Result cuStreamAddCallback(Handle stream, StreamCallback callback, void* data, unsigned flags);
Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data);
Result cuEventCreate(Handle* event, unsigned flags);
Result cuEventDestroy_v2(Handle event);
Result cuEventRecord(Handle event, Handle stream);
Result cuEventRecordWithFlags(Handle event, Handle stream, unsigned flags);
Result cuEventQuery(Handle event);
Result cuEventSynchronize(Handle event);
Result cuEventElapsedTime(float* milliseconds, Handle start, Handle end);

Result cuStreamIsCapturing(Handle stream, int* status);
}

}  // namespace gpusim::cuda
