// Errors, and the calls that only hand on their arguments.
#include "sim/runtime/cuda/runtime/runtime.h"

#include <map>
#include <mutex>
#include <utility>

namespace gpusim::cuda {
namespace {

thread_local Result last_error = kSuccess;
thread_local Result launch_error = kSuccess;  // Of the latest launch that was refused.

struct RetainedContexts {
  std::mutex mutex;
  std::map<int, Handle> by_device;
};

Result start_driver() {
  static const Result started = cuInit(0);
  return started;
}

}  // namespace

Result remembered(Result result) {
  if (result != kSuccess && result != kNotReady) last_error = result;
  return result;
}

Result remembered_launch(Result result) {
  if (result != kSuccess) launch_error = result;
  return result;
}

Result primary_context(int device, Handle& context) {
  // Never destroyed, because the program's own destructors may still call.
  static auto* const retained = new RetainedContexts;
  if (const Result started = start_driver(); started != kSuccess) return started;
  const std::lock_guard lock(retained->mutex);
  Handle& primary = retained->by_device[device];
  const Result result = primary != nullptr ? kSuccess : cuDevicePrimaryCtxRetain(&primary, device);
  context = primary;
  return result;
}

Result enter_runtime() {
  Handle current = nullptr;
  Result result = start_driver();
  if (result == kSuccess) result = cuCtxGetCurrent(&current);
  if (result != kSuccess || current != nullptr) return result;
  result = primary_context(0, current);
  return result != kSuccess ? result : cuCtxSetCurrent(current);
}

extern "C" {

Result cudaPeekAtLastError() {
  // Another call's error may have replaced that of the launch.
  if (last_error != kSuccess && last_error == launch_error) gpusim_last_error_read();
  return last_error;
}
Result cudaGetLastError() {
  cudaPeekAtLastError();
  return std::exchange(last_error, kSuccess);
}
const char* cudaGetErrorName(Result code) { return gpusim_runtime_error_text(code, true); }
const char* cudaGetErrorString(Result code) { return gpusim_runtime_error_text(code, false); }

Result cudaDriverGetVersion(int* version) { return remembered(cuDriverGetVersion(version)); }

Result cudaRuntimeGetVersion(int* version) {
  if (version == nullptr) return remembered(kInvalidValue);
  *version = kRuntimeVersion;
  return kSuccess;
}

Result cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                        std::uint64_t flags, int* status) {
  return via_driver(cuGetProcAddress_v2, name, function, static_cast<int>(version), flags, status);
}

Result cudaGetDriverEntryPoint(const char* name, void** function, std::uint64_t flags,
                               int* status) {
  return cudaGetDriverEntryPointByVersion(name, function, kRuntimeVersion, flags, status);
}

Result cudaProfilerStart() { return via_driver(cuProfilerStart); }
Result cudaProfilerStop() { return via_driver(cuProfilerStop); }

// ---- Streams ----

Result cudaStreamCreate(Handle* stream) {
  return via_driver(cuStreamCreateWithPriority, stream, 0U, 0);
}
Result cudaStreamCreateWithFlags(Handle* stream, unsigned flags) {
  return via_driver(cuStreamCreateWithPriority, stream, flags, 0);
}
Result cudaStreamCreateWithPriority(Handle* stream, unsigned flags, int priority) {
  return via_driver(cuStreamCreateWithPriority, stream, flags, priority);
}
Result cudaStreamDestroy(Handle stream) { return via_driver(cuStreamDestroy_v2, stream); }
Result cudaStreamGetFlags(Handle stream, unsigned* flags) {
  return via_driver(cuStreamGetFlags, stream, flags);
}
Result cudaStreamGetPriority(Handle stream, int* priority) {
  return via_driver(cuStreamGetPriority, stream, priority);
}
Result cudaStreamGetId(Handle stream, std::uint64_t* id) {
  return via_driver(cuStreamGetId, stream, id);
}
Result cudaStreamGetDevice(Handle stream, int* device) {
  return via_driver(cuStreamGetDevice, stream, device);
}
Result cudaStreamSynchronize(Handle stream) { return via_driver(cuStreamSynchronize, stream); }
Result cudaStreamQuery(Handle stream) { return via_driver(cuStreamQuery, stream); }
Result cudaStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
  return via_driver(cuStreamWaitEvent, stream, event, flags);
}
Result cudaStreamAddCallback(Handle stream, StreamCallback callback, void* data, unsigned flags) {
  return via_driver(cuStreamAddCallback, stream, callback, data, flags);
}
Result cudaLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return via_driver(cuLaunchHostFunc, stream, function, data);
}
Result cudaStreamGetAttribute(Handle stream, LaunchAttribute::Id id, AttributeValue* value) {
  return via_driver(cuStreamGetAttribute, stream, id, value);
}
Result cudaStreamSetAttribute(Handle stream, LaunchAttribute::Id id, const AttributeValue* value) {
  return via_driver(cuStreamSetAttribute, stream, id, value);
}
Result cudaStreamCopyAttributes(Handle to, Handle from) {
  return via_driver(cuStreamCopyAttributes, to, from);
}

// ---- Events ----

Result cudaEventCreate(Handle* event) { return via_driver(cuEventCreate, event, 0U); }
Result cudaEventCreateWithFlags(Handle* event, unsigned flags) {
  return via_driver(cuEventCreate, event, flags);
}
Result cudaEventDestroy(Handle event) { return via_driver(cuEventDestroy_v2, event); }
Result cudaEventRecord(Handle event, Handle stream) {
  return via_driver(cuEventRecord, event, stream);
}
Result cudaEventRecordWithFlags(Handle event, Handle stream, unsigned flags) {
  return via_driver(cuEventRecordWithFlags, event, stream, flags);
}
Result cudaEventSynchronize(Handle event) { return via_driver(cuEventSynchronize, event); }
Result cudaEventQuery(Handle event) { return via_driver(cuEventQuery, event); }
Result cudaEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return via_driver(cuEventElapsedTime, milliseconds, start, end);
}
#if GPUSIM_CUDA_MAJOR == 12
Result cudaEventElapsedTime_v2(float* milliseconds, Handle start, Handle end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}
#endif

// ---- Libraries ----

Result cudaLibraryLoadData(Handle* library, const void* image, const int* jit_options,
                           void** jit_values, unsigned jit_count, const int* options, void** values,
                           unsigned count) {
  return via_driver(cuLibraryLoadData, library, image, jit_options, jit_values, jit_count, options,
                    values, count);
}
Result cudaLibraryLoadFromFile(Handle* library, const char* file, const int* jit_options,
                               void** jit_values, unsigned jit_count, const int* options,
                               void** values, unsigned count) {
  return via_driver(cuLibraryLoadFromFile, library, file, jit_options, jit_values, jit_count,
                    options, values, count);
}
Result cudaLibraryUnload(Handle library) { return via_driver(cuLibraryUnload, library); }
Result cudaLibraryGetKernel(Handle* kernel, Handle library, const char* name) {
  return via_driver(cuLibraryGetKernel, kernel, library, name);
}
Result cudaLibraryGetKernelCount(unsigned* count, Handle library) {
  return via_driver(cuLibraryGetKernelCount, count, library);
}
Result cudaLibraryEnumerateKernels(Handle* kernels, unsigned most, Handle library) {
  return via_driver(cuLibraryEnumerateKernels, kernels, most, library);
}
Result cudaLibraryGetGlobal(Address* address, std::size_t* size, Handle library, const char* name) {
  return via_driver(cuLibraryGetGlobal, address, size, library, name);
}
}

}  // namespace gpusim::cuda
