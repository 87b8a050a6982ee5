#include "sim/runtime/cuda/blas/calls.h"

#include "sim/runtime/cuda/driver/api.h"
#include "sim/runtime/cuda/library_call.h"

extern "C" gpusim::cuda::Result cudaGetDevice(int* device);

namespace gpusim::blas {
namespace {

int current_gpu() {
  int gpu = 0;
  if (cudaGetDevice(&gpu) != cuda::kSuccess)
    throw Refusal{Status::kNotInitialized, "the thread has no usable context"};
  return gpu;
}

}  // namespace

Status guarded(const char* function, const std::function<void()>& call) {
  try {
    call();
    return Status::kSuccess;
  } catch (const Refusal& refusal) {
    cuda::gpusim_remark(fmt::format("{} was refused: {}", function, refusal.cause).c_str());
    return refusal.status;
  }
}

void enter_context() { current_gpu(); }

int device_attribute(int attribute) {
  int value = 0;
  cuda::cuDeviceGetAttribute(&value, attribute, current_gpu());
  return value;
}

bool is_transposing(Operation operation) {
  require(operation >= Operation::kPlain && operation <= Operation::kConjugateTranspose,
          "{} is no cublasOperation_t", static_cast<int>(operation));
  return operation != Operation::kPlain;
}

}  // namespace gpusim::blas
