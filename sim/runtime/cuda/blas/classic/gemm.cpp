// The GEMM family. Each function exists with sizes of 32 bits, and of 64.
#include "sim/runtime/cuda/blas/classic/handle.h"

namespace gpusim::blas {
namespace {

constexpr int kDefaultAlgorithm = -1;

struct Gemm {
  Operation op_a, op_b;
  std::int64_t m, n, k;
  const void* alpha;
  Argument a, b;
  const void* beta;
  Argument c;
  int compute;  ///< For compute_named(), which takes a cudaDataType too.
  Batch batch;
  int algorithm = kDefaultAlgorithm;
};

bool is_algorithm(int number) {
  constexpr int kAutotuned = 999;
  return (number >= kDefaultAlgorithm && number <= 23) || (number >= 99 && number <= 115) ||
         number == kAutotuned;
}

Type scalars_of(int compute, Type a, Type b, Type c) {
  require(!is_fp8(a) && !is_fp8(b) && !is_fp8(c), "only cublasLtMatmul takes floats of 8 bits");
  const std::optional<Type> scalars = scalar_type(compute_named(compute), a, c);
  require_support(scalars && a == b, "cuBLAS has no product of these types");
  return *scalars;
}

Product product_of(const Context& context, const Gemm& call) {
  Matrix a = matrix_of("A", call.a, call.op_a, call.m, call.k, call.batch);
  Matrix b = matrix_of("B", call.b, call.op_b, call.k, call.n, call.batch);
  const Matrix c = matrix_of("C", call.c, Operation::kPlain, call.m, call.n, call.batch);
  require(is_algorithm(call.algorithm), "{} is no cublasGemmAlgo_t", call.algorithm);
  const Type scalars = scalars_of(call.compute, a.type, b.type, c.type);
  require_support(c.type != Type::kI32 || (a.leading | b.leading | a.address | b.address) % 4 == 0,
                  "with integers, A, B and their leading dimensions must be multiples of 4");
  return update(context, scalars, call.alpha, std::move(a), std::move(b), call.beta, c, call.batch);
}

Status gemm(const char* function, Context* handle, const Gemm& call) {
  return with_handle(function, handle, [&](Context& context) {
    submit(function, context.stream, {product_of(context, call)});
  });
}

/// Each member but the types and the count is an array. Those of the matrices lie on the device,
/// with a pointer for each product. The others have an element for each group.
template <class Int>
struct Groups {
  struct Matrices {
    void* const* pointers;
    Type type;
    const Int* leading;
  };

  const Operation *op_a, *op_b;
  const Int *m, *n, *k;
  const void* alpha;
  Matrices a, b;
  const void* beta;
  Matrices c;
  Int count;
  const Int* sizes;
  int compute;
};

template <class Int>
Status grouped_gemm(const char* function, Context* handle, const Groups<Int>& all) {
  return with_handle(function, handle, [&](Context& context) {
    require(all.count >= 0, "it has {} groups", all.count);
    require_support(!context.has_scalars_on_device(), "alpha and beta must lie on the host");
    const Type scalars = scalars_of(all.compute, all.a.type, all.b.type, all.c.type);
    std::vector<Product> products;
    for (Int group = 0, first = 0; group < all.count; first += all.sizes[group++]) {
      const auto own = [&](const auto* array) { return (&given(array))[group]; };
      const auto scalar = [&](const void* array) {
        return &given(static_cast<const std::byte*>(array)) + group * element_bits(scalars) / 8;
      };
      const auto matrices = [&](const auto& each) {
        return Argument{each.pointers + first, each.type, own(each.leading)};
      };
      products.push_back(product_of(context, {own(all.op_a),
                                              own(all.op_b),
                                              own(all.m),
                                              own(all.n),
                                              own(all.k),
                                              scalar(all.alpha),
                                              matrices(all.a),
                                              matrices(all.b),
                                              scalar(all.beta),
                                              matrices(all.c),
                                              all.compute,
                                              {own(all.sizes), true}}));
    }
    submit(function, context.stream, std::move(products));
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types and parts of names.
#define GPUSIM_GEMM_HEAD(INT) \
  Context *handle, Operation op_a, Operation op_b, INT m, INT n, INT k, const void *alpha

#define GPUSIM_GEMM(NAME, REVISION, WIDTH, INT, TYPE)                                     \
  Status cublas##NAME##REVISION##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, INT lda,     \
                                       const void* b, INT ldb, const void* beta, void* c, \
                                       INT ldc) {                                         \
    return gemm("cublas" #NAME #WIDTH, handle,                                            \
                {op_a,                                                                    \
                 op_b,                                                                    \
                 m,                                                                       \
                 n,                                                                       \
                 k,                                                                       \
                 alpha,                                                                   \
                 {a, TYPE, lda},                                                          \
                 {b, TYPE, ldb},                                                          \
                 beta,                                                                    \
                 {c, TYPE, ldc},                                                          \
                 static_cast<int>(TYPE)});                                                \
  }

#define GPUSIM_GEMM_AND_BATCHES(NAME, REVISION, WIDTH, INT, TYPE)                              \
  GPUSIM_GEMM(NAME, REVISION, WIDTH, INT, TYPE)                                                \
  Status cublas##NAME##Batched##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, INT lda,           \
                                      const void* b, INT ldb, const void* beta, const void* c, \
                                      INT ldc, INT count) {                                    \
    return gemm(__func__, handle,                                                              \
                {op_a,                                                                         \
                 op_b,                                                                         \
                 m,                                                                            \
                 n,                                                                            \
                 k,                                                                            \
                 alpha,                                                                        \
                 {a, TYPE, lda},                                                               \
                 {b, TYPE, ldb},                                                               \
                 beta,                                                                         \
                 {c, TYPE, ldc},                                                               \
                 static_cast<int>(TYPE),                                                       \
                 {count, true}});                                                              \
  }                                                                                            \
  Status cublas##NAME##StridedBatched##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, INT lda,    \
                                             std::int64_t stride_a, const void* b, INT ldb,    \
                                             std::int64_t stride_b, const void* beta, void* c, \
                                             INT ldc, std::int64_t stride_c, INT count) {      \
    return gemm(__func__, handle,                                                              \
                {op_a,                                                                         \
                 op_b,                                                                         \
                 m,                                                                            \
                 n,                                                                            \
                 k,                                                                            \
                 alpha,                                                                        \
                 {a, TYPE, lda, stride_a},                                                     \
                 {b, TYPE, ldb, stride_b},                                                     \
                 beta,                                                                         \
                 {c, TYPE, ldc, stride_c},                                                     \
                 static_cast<int>(TYPE),                                                       \
                 {count}});                                                                    \
  }

// These name the matrices' types, and compute in 32 bits.
#define GPUSIM_MIXED_GEMM(NAME, WIDTH, INT, IS_COMPLEX)                                          \
  Status cublas##NAME##Ex##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, Type a_type, INT lda,     \
                                 const void* b, Type b_type, INT ldb, const void* beta, void* c, \
                                 Type c_type, INT ldc) {                                         \
    if (is_complex(c_type) != IS_COMPLEX) c_type = Type::kUnset;                                 \
    return gemm(__func__, handle,                                                                \
                {op_a,                                                                           \
                 op_b,                                                                           \
                 m,                                                                              \
                 n,                                                                              \
                 k,                                                                              \
                 alpha,                                                                          \
                 {a, a_type, lda},                                                               \
                 {b, b_type, ldb},                                                               \
                 beta,                                                                           \
                 {c, c_type, ldc},                                                               \
                 static_cast<int>(Compute::kF32)});                                              \
  }

#define GPUSIM_GROUPS_HEAD(INT)                                                              \
  Context *handle, const Operation *op_a, const Operation *op_b, const INT *m, const INT *n, \
      const INT *k, const void *alpha

#define GPUSIM_GROUPED_GEMM(NAME, WIDTH, INT, TYPE)                                            \
  Status cublas##NAME##GroupedBatched##WIDTH(                                                  \
      GPUSIM_GROUPS_HEAD(INT), void* const* a, const INT* lda, void* const* b, const INT* ldb, \
      const void* beta, void* const* c, const INT* ldc, INT count, const INT* sizes) {         \
    return grouped_gemm<INT>(__func__, handle,                                                 \
                             {op_a,                                                            \
                              op_b,                                                            \
                              m,                                                               \
                              n,                                                               \
                              k,                                                               \
                              alpha,                                                           \
                              {a, TYPE, lda},                                                  \
                              {b, TYPE, ldb},                                                  \
                              beta,                                                            \
                              {c, TYPE, ldc},                                                  \
                              count,                                                           \
                              sizes,                                                           \
                              static_cast<int>(TYPE)});                                        \
  }

#define GPUSIM_GEMM_FAMILY(WIDTH, INT)                                                            \
  GPUSIM_GEMM_AND_BATCHES(Hgemm, , WIDTH, INT, Type::kF16)                                        \
  GPUSIM_GEMM_AND_BATCHES(Sgemm, _v2, WIDTH, INT, Type::kF32)                                     \
  GPUSIM_GEMM_AND_BATCHES(Dgemm, _v2, WIDTH, INT, Type::kF64)                                     \
  GPUSIM_GEMM_AND_BATCHES(Cgemm, _v2, WIDTH, INT, Type::kComplexF32)                              \
  GPUSIM_GEMM_AND_BATCHES(Cgemm3m, , WIDTH, INT, Type::kComplexF32)                               \
  GPUSIM_GEMM_AND_BATCHES(Zgemm, _v2, WIDTH, INT, Type::kComplexF64)                              \
  GPUSIM_GEMM(Zgemm3m, , WIDTH, INT, Type::kComplexF64)                                           \
  GPUSIM_MIXED_GEMM(Sgemm, WIDTH, INT, false)                                                     \
  GPUSIM_MIXED_GEMM(Cgemm, WIDTH, INT, true)                                                      \
  GPUSIM_MIXED_GEMM(Cgemm3m, WIDTH, INT, true)                                                    \
  GPUSIM_GROUPED_GEMM(Sgemm, WIDTH, INT, Type::kF32)                                              \
  GPUSIM_GROUPED_GEMM(Dgemm, WIDTH, INT, Type::kF64)                                              \
  Status cublasGemmEx##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, Type a_type, INT lda,          \
                             const void* b, Type b_type, INT ldb, const void* beta, void* c,      \
                             Type c_type, INT ldc, int compute, int algorithm) {                  \
    return gemm(__func__, handle,                                                                 \
                {op_a,                                                                            \
                 op_b,                                                                            \
                 m,                                                                               \
                 n,                                                                               \
                 k,                                                                               \
                 alpha,                                                                           \
                 {a, a_type, lda},                                                                \
                 {b, b_type, ldb},                                                                \
                 beta,                                                                            \
                 {c, c_type, ldc},                                                                \
                 compute,                                                                         \
                 {},                                                                              \
                 algorithm});                                                                     \
  }                                                                                               \
  Status cublasGemmBatchedEx##WIDTH(GPUSIM_GEMM_HEAD(INT), const void* a, Type a_type, INT lda,   \
                                    const void* b, Type b_type, INT ldb, const void* beta,        \
                                    const void* c, Type c_type, INT ldc, INT count, int compute,  \
                                    int algorithm) {                                              \
    return gemm(__func__, handle,                                                                 \
                {op_a,                                                                            \
                 op_b,                                                                            \
                 m,                                                                               \
                 n,                                                                               \
                 k,                                                                               \
                 alpha,                                                                           \
                 {a, a_type, lda},                                                                \
                 {b, b_type, ldb},                                                                \
                 beta,                                                                            \
                 {c, c_type, ldc},                                                                \
                 compute,                                                                         \
                 {count, true},                                                                   \
                 algorithm});                                                                     \
  }                                                                                               \
  Status cublasGemmStridedBatchedEx##WIDTH(                                                       \
      GPUSIM_GEMM_HEAD(INT), const void* a, Type a_type, INT lda, std::int64_t stride_a,          \
      const void* b, Type b_type, INT ldb, std::int64_t stride_b, const void* beta, void* c,      \
      Type c_type, INT ldc, std::int64_t stride_c, INT count, int compute, int algorithm) {       \
    return gemm(__func__, handle,                                                                 \
                {op_a,                                                                            \
                 op_b,                                                                            \
                 m,                                                                               \
                 n,                                                                               \
                 k,                                                                               \
                 alpha,                                                                           \
                 {a, a_type, lda, stride_a},                                                      \
                 {b, b_type, ldb, stride_b},                                                      \
                 beta,                                                                            \
                 {c, c_type, ldc, stride_c},                                                      \
                 compute,                                                                         \
                 {count},                                                                         \
                 algorithm});                                                                     \
  }                                                                                               \
  Status cublasGemmGroupedBatchedEx##WIDTH(                                                       \
      GPUSIM_GROUPS_HEAD(INT), void* const* a, Type a_type, const INT* lda, void* const* b,       \
      Type b_type, const INT* ldb, const void* beta, void* const* c, Type c_type, const INT* ldc, \
      INT count, const INT* sizes, int compute) {                                                 \
    return grouped_gemm<INT>(__func__, handle,                                                    \
                             {op_a,                                                               \
                              op_b,                                                               \
                              m,                                                                  \
                              n,                                                                  \
                              k,                                                                  \
                              alpha,                                                              \
                              {a, a_type, lda},                                                   \
                              {b, b_type, ldb},                                                   \
                              beta,                                                               \
                              {c, c_type, ldc},                                                   \
                              count,                                                              \
                              sizes,                                                              \
                              compute});                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
GPUSIM_GEMM_FAMILY(, int)
GPUSIM_GEMM_FAMILY(_64, std::int64_t)
}

}  // namespace gpusim::blas
