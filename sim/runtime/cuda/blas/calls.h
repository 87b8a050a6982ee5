// The frame in which each call of cuBLAS and cuBLASLt runs.
//
//   Status cublasSetPointerMode_v2(Context* handle, int mode) {
//     return guarded(__func__, [&] { require(mode <= 1, "the mode is {}", mode); ... });
//   }
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>

#include "sim/runtime/cuda/abi.h"

namespace gpusim::blas {

using cuda::Address;
using cuda::address_of;

/// cublasStatus_t.
enum class Status : int {
  kSuccess = 0,
  kNotInitialized = 1,
  kInvalidValue = 7,
  kMappingError = 11,
  kExecutionFailed = 13,
  kNotSupported = 15,
};

/// cublasOperation_t.
enum class Operation : int { kPlain, kTranspose, kConjugateTranspose };

/// Thrown to end a call with this status.
struct Refusal {
  Status status;
  std::string cause;
};

template <class... Arguments>
void require(bool condition, fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  if (!condition)
    throw Refusal{Status::kInvalidValue, fmt::format(cause, std::forward<Arguments>(arguments)...)};
}

/// For arguments that make sense, but that NVIDIA's library has no kernel for.
inline void require_support(bool condition, const char* cause) {
  if (!condition) throw Refusal{Status::kNotSupported, cause};
}

/// What a pointer from the program leads to.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, "an argument is null");
  return *pointer;
}

/// Runs `call`. A Refusal becomes the status, and a note that tells the user its cause.
Status guarded(const char* function, const std::function<void()>& call);

/// Gives the thread a context if it has none, as any call of the runtime does.
void enter_context();
/// A CUdevice_attribute of the current GPU.
int device_attribute(int attribute);
/// Refuses a value that cublasOperation_t does not have.
bool is_transposing(Operation operation);

}  // namespace gpusim::blas
