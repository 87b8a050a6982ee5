#pragma once

#include "sim/runtime/cuda/blas/product.h"

namespace gpusim::blas {

/// What a cublasHandle_t leads to. Only its stream and its pointer mode change what calls do.
struct Context {
  cuda::Handle stream = nullptr;
  int pointer_mode = 0;
  int math_mode = 0;
  int atomics_mode = 0;
  int multiprocessors = 0;
  int emulation_strategy = 0;

  bool has_scalars_on_device() const { return pointer_mode != 0; }
};

/// As guarded(), and refuses a handle that is none.
Status with_handle(const char* function, Context* handle,
                   const std::function<void(Context&)>& call);

/// A matrix or a vector, as a call's arguments give it.
struct Argument {
  const void* pointer;
  Type type;
  std::int64_t leading;  ///< Or a vector's step.
  std::int64_t batch_stride = 0;
};

/// How many products a call makes, and how it names their matrices.
struct Batch {
  std::int64_t count = 1;
  bool has_lists = false;
};

/// The matrix that has `rows` and `columns` after `operation`. Refuses wrong sizes.
Matrix matrix_of(const char* name, const Argument& argument, Operation operation, std::int64_t rows,
                 std::int64_t columns, Batch batch);
/// c = alpha * a * b + beta * c.
Product update(const Context& context, Type scalars, const void* alpha, Matrix a, Matrix b,
               const void* beta, const Matrix& c, Batch batch);

}  // namespace gpusim::blas
