// Handles, their settings, and what the library says about itself.
#include "sim/runtime/cuda/blas/classic/handle.h"

#include <map>
#include <memory>
#include <mutex>

#include "sim/runtime/cuda/blas/light/library.h"
#include "sim/runtime/cuda/driver/api.h"

namespace gpusim::blas {
namespace {

struct Contexts {
  std::mutex mutex;
  std::map<const Context*, std::unique_ptr<Context>> live;
};

/// Never destroyed, because the program's own destructors may still call.
Contexts& contexts() {
  static auto* const all = new Contexts;
  return *all;
}

Status get_setting(const char* function, Context* handle, int Context::*setting, int* value) {
  return with_handle(function, handle, [&](Context& context) { given(value) = context.*setting; });
}

Status set_setting(const char* function, Context* handle, int Context::*setting, int value,
                   int greatest) {
  return with_handle(function, handle, [&](Context& context) {
    require(value >= 0 && value <= greatest, "{} is not from 0 to {}", value, greatest);
    context.*setting = value;
  });
}

}  // namespace

Status with_handle(const char* function, Context* handle,
                   const std::function<void(Context&)>& call) {
  return guarded(function, [&] {
    if (const std::lock_guard lock(contexts().mutex); !contexts().live.contains(handle))
      throw Refusal{Status::kNotInitialized, "its handle is not a live one from cublasCreate"};
    call(*handle);
  });
}

Matrix matrix_of(const char* name, const Argument& argument, Operation operation, std::int64_t rows,
                 std::int64_t columns, Batch batch) {
  const bool transposes = is_transposing(operation);
  Matrix matrix{.name = name,
                .type = argument.type,
                .address = address_of(argument.pointer),
                .rows = transposes ? columns : rows,
                .columns = transposes ? rows : columns,
                .leading = argument.leading,
                .batch_stride = argument.batch_stride,
                .is_list = batch.has_lists,
                .is_transposed = transposes,
                .is_conjugated = operation == Operation::kConjugateTranspose};
  matrix.validate();
  require(matrix.leading != 0, "the leading dimension or the step of {} is 0", name);
  return matrix;
}

Product update(const Context& context, Type scalars, const void* alpha, Matrix a, Matrix b,
               const void* beta, const Matrix& c, Batch batch) {
  require(batch.count >= 0, "its batch has {} products", batch.count);
  const bool on_device = context.has_scalars_on_device();
  return {.inputs = {{Input::kAlpha, Matrix::scalar("alpha", scalars, alpha, on_device)},
                     {Input::kBeta, Matrix::scalar("beta", scalars, beta, on_device)},
                     {Input::kA, std::move(a)},
                     {Input::kB, std::move(b)},
                     {Input::kC, c}},
          .outputs = {{Output::kD, c}},
          .batch = batch.count};
}

extern "C" {

Status cublasCreate_v2(Context** handle) {
  return guarded("cublasCreate", [&] {
    enter_context();
    auto context = std::make_unique<Context>();
    given(handle) = context.get();
    const std::lock_guard lock(contexts().mutex);
    contexts().live[*handle] = std::move(context);
  });
}

// cuBLAS documents that this waits for the device.
Status cublasDestroy_v2(Context* handle) {
  return with_handle("cublasDestroy", handle, [&](Context&) {
    cuda::cuCtxSynchronize();
    const std::lock_guard lock(contexts().mutex);
    contexts().live.erase(handle);
  });
}

Status cublasSetStream_v2(Context* handle, cuda::Handle stream) {
  return with_handle("cublasSetStream", handle, [&](Context& context) { context.stream = stream; });
}
Status cublasGetStream_v2(Context* handle, cuda::Handle* stream) {
  return with_handle("cublasGetStream", handle,
                     [&](Context& context) { given(stream) = context.stream; });
}
Status cublasSetWorkspace_v2(Context* handle, void* /*workspace*/, std::size_t /*bytes*/) {
  return with_handle("cublasSetWorkspace", handle, [](Context&) {});
}

Status cublasSetPointerMode_v2(Context* handle, int mode) {
  return set_setting("cublasSetPointerMode", handle, &Context::pointer_mode, mode, 1);
}
Status cublasGetPointerMode_v2(Context* handle, int* mode) {
  return get_setting("cublasGetPointerMode", handle, &Context::pointer_mode, mode);
}
Status cublasSetMathMode(Context* handle, int mode) {
  constexpr int kAllMathFlags = 31;
  return set_setting(__func__, handle, &Context::math_mode, mode, kAllMathFlags);
}
Status cublasGetMathMode(Context* handle, int* mode) {
  return get_setting(__func__, handle, &Context::math_mode, mode);
}
Status cublasSetAtomicsMode(Context* handle, int mode) {
  return set_setting(__func__, handle, &Context::atomics_mode, mode, 1);
}
Status cublasGetAtomicsMode(Context* handle, int* mode) {
  return get_setting(__func__, handle, &Context::atomics_mode, mode);
}
Status cublasSetEmulationStrategy(Context* handle, int strategy) {
  return set_setting(__func__, handle, &Context::emulation_strategy, strategy, 2);
}
Status cublasGetEmulationStrategy(Context* handle, int* strategy) {
  return get_setting(__func__, handle, &Context::emulation_strategy, strategy);
}
Status cublasSetSmCountTarget(Context* handle, int count) {
  constexpr int kMultiprocessors = 16;
  int all = 0;
  guarded(__func__, [&] { all = device_attribute(kMultiprocessors); });
  return set_setting(__func__, handle, &Context::multiprocessors, count, all);
}
Status cublasGetSmCountTarget(Context* handle, int* count) {
  return get_setting(__func__, handle, &Context::multiprocessors, count);
}

Status cublasGetVersion_v2(Context* /*handle*/, int* version) {
  return guarded("cublasGetVersion", [&] { given(version) = cublasLtGetVersion(); });
}
Status cublasGetProperty(int property, int* value) { return cublasLtGetProperty(property, value); }
std::size_t cublasGetCudartVersion() { return cublasLtGetCudartVersion(); }
const char* cublasGetStatusName(Status status) { return cublasLtGetStatusName(status); }
const char* cublasGetStatusString(Status status) { return cublasLtGetStatusString(status); }
}

}  // namespace gpusim::blas
