// The GEMV family: products whose B and C have one column.
#include "sim/runtime/cuda/blas/classic/handle.h"

namespace gpusim::blas {
namespace {

struct Gemv {
  Operation operation;
  std::int64_t m, n;  ///< Of A as it is stored.
  const void* alpha;
  Argument a, x;
  const void* beta;
  Argument y;
  Batch batch;
};

// In memory it is a row, whose leading dimension is the step.
Matrix vector_of(const char* name, Argument argument, std::int64_t count, Batch batch) {
  const bool descends = argument.leading < 0;
  if (descends) argument.leading = 0 - static_cast<std::uint64_t>(argument.leading);
  Matrix vector = matrix_of(name, argument, Operation::kTranspose, count, 1, batch);
  vector.is_reversed = descends;
  return vector;
}

Status gemv(const char* function, Context* handle, const Gemv& call) {
  return with_handle(function, handle, [&](Context& context) {
    const auto [rows, columns] =
        is_transposing(call.operation) ? std::pair(call.n, call.m) : std::pair(call.m, call.n);
    const Type scalars = part_bits(call.y.type) == 16 ? Type::kF32 : call.y.type;
    Product product = update(context, scalars, call.alpha,
                             matrix_of("A", call.a, call.operation, rows, columns, call.batch),
                             vector_of("x", call.x, columns, call.batch), call.beta,
                             vector_of("y", call.y, rows, call.batch), call.batch);
    // Unlike a GEMM, it leaves y alone if the sums are empty.
    if (columns != 0) submit(function, context.stream, {std::move(product)});
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types and parts of names.
#define GPUSIM_GEMV_HEAD(INT) Context *handle, Operation operation, INT m, INT n, const void *alpha

#define GPUSIM_GEMV_BATCHES(NAME, WIDTH, INT, IN, OUT)                                             \
  Status cublas##NAME##gemvBatched##WIDTH(GPUSIM_GEMV_HEAD(INT), const void* a, INT lda,           \
                                          const void* x, INT incx, const void* beta,               \
                                          const void* y, INT incy, INT count) {                    \
    return gemv(__func__, handle,                                                                  \
                {operation,                                                                        \
                 m,                                                                                \
                 n,                                                                                \
                 alpha,                                                                            \
                 {a, IN, lda},                                                                     \
                 {x, IN, incx},                                                                    \
                 beta,                                                                             \
                 {y, OUT, incy},                                                                   \
                 {count, true}});                                                                  \
  }                                                                                                \
  Status cublas##NAME##gemvStridedBatched##WIDTH(GPUSIM_GEMV_HEAD(INT), const void* a, INT lda,    \
                                                 std::int64_t stride_a, const void* x, INT incx,   \
                                                 std::int64_t stride_x, const void* beta, void* y, \
                                                 INT incy, std::int64_t stride_y, INT count) {     \
    return gemv(__func__, handle,                                                                  \
                {operation,                                                                        \
                 m,                                                                                \
                 n,                                                                                \
                 alpha,                                                                            \
                 {a, IN, lda, stride_a},                                                           \
                 {x, IN, incx, stride_x},                                                          \
                 beta,                                                                             \
                 {y, OUT, incy, stride_y},                                                         \
                 {count}});                                                                        \
  }

#define GPUSIM_GEMV_AND_BATCHES(NAME, WIDTH, INT, TYPE)                                            \
  Status cublas##NAME##gemv_v2##WIDTH(GPUSIM_GEMV_HEAD(INT), const void* a, INT lda,               \
                                      const void* x, INT incx, const void* beta, void* y,          \
                                      INT incy) {                                                  \
    return gemv("cublas" #NAME "gemv" #WIDTH, handle,                                              \
                {operation, m, n, alpha, {a, TYPE, lda}, {x, TYPE, incx}, beta, {y, TYPE, incy}}); \
  }                                                                                                \
  GPUSIM_GEMV_BATCHES(NAME, WIDTH, INT, TYPE, TYPE)

#define GPUSIM_GEMV_FAMILY(WIDTH, INT)                           \
  GPUSIM_GEMV_AND_BATCHES(S, WIDTH, INT, Type::kF32)             \
  GPUSIM_GEMV_AND_BATCHES(D, WIDTH, INT, Type::kF64)             \
  GPUSIM_GEMV_AND_BATCHES(C, WIDTH, INT, Type::kComplexF32)      \
  GPUSIM_GEMV_AND_BATCHES(Z, WIDTH, INT, Type::kComplexF64)      \
  GPUSIM_GEMV_BATCHES(HSH, WIDTH, INT, Type::kF16, Type::kF16)   \
  GPUSIM_GEMV_BATCHES(HSS, WIDTH, INT, Type::kF16, Type::kF32)   \
  GPUSIM_GEMV_BATCHES(TST, WIDTH, INT, Type::kBf16, Type::kBf16) \
  GPUSIM_GEMV_BATCHES(TSS, WIDTH, INT, Type::kBf16, Type::kF32)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
GPUSIM_GEMV_FAMILY(, int)
GPUSIM_GEMV_FAMILY(_64, std::int64_t)
}

}  // namespace gpusim::blas
