#include "sim/runtime/cuda/blas/light/library.h"

#include <array>
#include <atomic>

#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::blas {
namespace {

/// The major version, the minor one and the patch level.
constexpr std::array kVersion = cuda::kIsCuda12 ? std::array{12, 9, 1} : std::array{13, 1, 0};

/// A status's name and text, which programs print and so must be cuBLAS's.
std::pair<const char*, const char*> words_for(Status status) {
  switch (static_cast<int>(status)) {
    case 0:
      return {"CUBLAS_STATUS_SUCCESS", "success"};
    case 1:
      return {"CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"};
    case 3:
      return {"CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"};
    case 7:
      return {"CUBLAS_STATUS_INVALID_VALUE",
              "an unsupported value or parameter was passed to the function"};
    case 8:
      return {"CUBLAS_STATUS_ARCH_MISMATCH",
              "the function requires an architectural feature absent from the device"};
    case 11:
      return {"CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"};
    case 13:
      return {"CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"};
    case 14:
      return {"CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"};
    case 15:
      return {"CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"};
    case 16:
      return {"CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"};
    default:
      return {"unrecognized status", "unrecognized status"};
  }
}

std::atomic<std::size_t> heuristics_kept = 8192;

}  // namespace

extern "C" {

// A handle has no state, and one from cublasCreate does as well.
Status cublasLtCreate(const void** handle) {
  return guarded(__func__, [&] {
    enter_context();
    given(handle) = &kVersion;
  });
}
Status cublasLtDestroy(const void* handle) {
  return handle != nullptr ? Status::kSuccess : Status::kNotInitialized;
}

std::size_t cublasLtGetVersion() { return 10000 * kVersion[0] + 100 * kVersion[1] + kVersion[2]; }
std::size_t cublasLtGetCudartVersion() { return cuda::kRuntimeVersion; }
Status cublasLtGetProperty(int property, int* value) {
  return guarded(__func__, [&] {
    require(property >= 0 && property < std::ssize(kVersion), "{} is no libraryPropertyType",
            property);
    given(value) = kVersion.at(property);
  });
}
const char* cublasLtGetStatusName(Status status) { return words_for(status).first; }
const char* cublasLtGetStatusString(Status status) { return words_for(status).second; }

// The size of the cache only tunes speed.
Status cublasLtHeuristicsCacheSetCapacity(std::size_t capacity) {
  heuristics_kept = capacity;
  return Status::kSuccess;
}
Status cublasLtHeuristicsCacheGetCapacity(std::size_t* capacity) {
  return guarded(__func__, [&] { given(capacity) = heuristics_kept; });
}
}

}  // namespace gpusim::blas
