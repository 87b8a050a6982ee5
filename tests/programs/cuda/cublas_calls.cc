// Right and wrong calls of cuBLAS and cuBLASLt. Each prints its status, and a digest of all that it
// could have written. The inputs are small integers, so that sums are exact in any order.
// cublas_calls.txt is what an H200 printed, less cuBLAS's own lines about wrong arguments.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <functional>
#include <string>

#include "check.h"

constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T, H = CUBLAS_OP_C;
constexpr cudaDataType f16 = CUDA_R_16F, bf16 = CUDA_R_16BF, f32 = CUDA_R_32F, f64 = CUDA_R_64F,
                       i8 = CUDA_R_8I, i32 = CUDA_R_32I, e4m3 = CUDA_R_8F_E4M3,
                       e5m2 = CUDA_R_8F_E5M2, c32 = CUDA_C_32F, c64 = CUDA_C_64F;

template <class Visit>
void with_part_of(cudaDataType type, Visit visit) {
  if (type == f16) return visit(__half());
  if (type == bf16) return visit(__nv_bfloat16());
  if (type == e4m3) return visit(__nv_fp8_e4m3());
  if (type == e5m2) return visit(__nv_fp8_e5m2());
  if (type == i8 || type == CUDA_C_8I) return visit(int8_t());
  if (type == i32) return visit(int32_t());
  if (type == f64 || type == c64) return visit(double());
  visit(float());
}

struct Buffer {
  Buffer(cudaDataType type, unsigned seed, size_t count = 4096) : type(type), count(count) {
    with_part_of(type, [&](auto part) {
      const std::vector<float> values = small_integers<float>(count, seed);
      data = upload(std::vector<decltype(part)>(values.begin(), values.end()));
    });
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }

  template <class Element>
  operator Element*() const { return static_cast<Element*>(data); }

  /// A batch of three pointers, which descend.
  template <class Element>
  Element** batch() const {
    Element* first = *this;
    return upload(std::vector{first + 1024, first + 512, first});
  }

  double digest() const {
    double sum = 0;
    with_part_of(type, [&](auto part) {
      size_t index = 0;
      for (const auto value : download<decltype(part)>(*this, count))
        sum += static_cast<float>(value) * static_cast<double>(++index % 61 + 1);
    });
    return sum;
  }

  cudaDataType type;
  size_t count;
  void* data;
};

#define SHOW(call) std::printf("%s: %d\n", #call, static_cast<int>(call))

// The call sees the buffers a, b and c.
#define PRODUCT(in, out, call)                                                  \
  do {                                                                          \
    const Buffer a(in, 1), b(in, 2), c(out, 3);                                 \
    const int status = call;                                                    \
    std::printf("%s, %s, %s: %d %.0f\n", #in, #out, #call, status, c.digest()); \
  } while (false)

cublasHandle_t h;
const float s0 = 0, s2 = 2, s3 = -3;
const double d2 = 2, d3 = -3;
const int i2 = 2, i3 = -3;
const __half h2 = 2.F, h3 = -3.F;
const cuComplex c2{2, 1}, c3{-3, 2};
const cuDoubleComplex z2{2, 1}, z3{-3, 2};
constexpr cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;

void handles() {
  cudaStream_t stream, got;
  cublasMath_t math;
  cublasPointerMode_t mode;
  int number = 0;
  CUDA(cudaStreamCreate(&stream));
  SHOW(cublasSetStream(h, stream));
  SHOW(cublasGetStream(h, &got) == 0 && got == stream);
  SHOW(cublasSetStream(h, nullptr));
  SHOW(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
  SHOW(cublasGetMathMode(h, &math) == 0 && math == CUBLAS_TF32_TENSOR_OP_MATH);
  SHOW(cublasSetMathMode(h, cublasMath_t(32)));
  SHOW(cublasSetMathMode(h, CUBLAS_DEFAULT_MATH));
  SHOW(cublasGetPointerMode(h, &mode) == 0 && mode == CUBLAS_POINTER_MODE_HOST);
  SHOW(cublasSetPointerMode(h, cublasPointerMode_t(2)));
  SHOW(cublasSetAtomicsMode(h, CUBLAS_ATOMICS_ALLOWED));
  SHOW(cublasSetSmCountTarget(h, -1));
  SHOW(cublasSetSmCountTarget(h, 1000));
  SHOW(cublasSetSmCountTarget(h, 0));
  SHOW(cublasSetWorkspace(h, nullptr, 0));
  SHOW(cublasSetStream(nullptr, stream));
  SHOW(cublasDestroy(nullptr));
  SHOW(cublasGetVersion(h, &number) == 0 && number / 10000 == CUBLAS_VER_MAJOR);
  SHOW(cublasGetProperty(MAJOR_VERSION, &number) == 0 && number == CUBLAS_VER_MAJOR);
  SHOW(cublasGetProperty(libraryPropertyType(3), &number));
  SHOW(cublasLtGetVersion() / 10000 == CUBLAS_VER_MAJOR);
  for (const int status : {0, 1, 2, 3, 7, 8, 11, 13, 14, 15, 16}) {
    std::printf("%s: %s\n", cublasGetStatusName(cublasStatus_t(status)),
                cublasLtGetStatusString(cublasStatus_t(status)));
  }
}

void copies() {
  std::vector<float> host = small_integers<float>(256, 9);
  PRODUCT(f32, f32, cublasSetVector(9, 4, host.data(), 2, c, 3));
  PRODUCT(f32, f32, cublasSetMatrix(5, 6, 4, host.data(), 7, c, 9));
  PRODUCT(f32, f32, cublasSetMatrixAsync_64(5, 6, 4, host.data(), 5, c, 5, nullptr));
  PRODUCT(f32, f32, cublasGetVector(9, 4, a, 3, host.data(), 2));
  PRODUCT(f32, f32, cublasGetMatrix(5, 6, 4, b, 9, &host[32], 7));
  PRODUCT(f32, f32, cublasSetVector(256, 4, host.data(), 1, c, 1));
  PRODUCT(f32, f32, cublasSetVector(0, 4, host.data(), 1, c, 1));
  PRODUCT(f32, f32, cublasSetVector(-1, 4, host.data(), 1, c, 1));
  PRODUCT(f32, f32, cublasSetVector(9, 4, host.data(), 0, c, 1));
  PRODUCT(f32, f32, cublasSetVector(9, 0, host.data(), 1, c, 1));
  PRODUCT(f32, f32, cublasSetMatrix(5, 6, 4, host.data(), 4, c, 9));
  PRODUCT(f32, f32, cublasSetVector(9, 4, host.data(), 1, nullptr, 1));
  cudaGetLastError();
}

void gemms() {
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, T, N, 5, 6, 7, &s2, a, 8, b, 9, &s0, c, 10));
  PRODUCT(f32, f32, cublasSgemm_64(h, N, H, 5, 6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 0, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 0, 6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 7, &s0, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f64, f64, cublasDgemm(h, T, T, 5, 6, 7, &d2, a, 8, b, 9, &d3, c, 10));
  PRODUCT(f16, f16, cublasHgemm(h, N, T, 5, 6, 7, &h2, a, 8, b, 9, &h3, c, 10));
  PRODUCT(c32, c32, cublasCgemm(h, H, T, 5, 6, 7, &c2, a, 8, b, 9, &c3, c, 10));
  PRODUCT(c32, c32, cublasCgemm3m(h, N, H, 5, 6, 7, &c2, a, 8, b, 9, &c3, c, 10));
  PRODUCT(c64, c64, cublasZgemm(h, T, H, 5, 6, 7, &z2, a, 8, b, 9, &z3, c, 10));
  PRODUCT(f32, f32, cublasSgemmStridedBatched(h, N, T, 5, 6, 7, &s2, a, 8, 99, b, 9, 0, &s3, c, 10, 70, 3));
  PRODUCT(f32, f32, cublasSgemmStridedBatched(h, N, N, 5, 6, 7, &s2, a, 15, 5, b, 21, 7, &s3, c, 15, 5, 3));
  PRODUCT(f64, f64, cublasDgemmBatched(h, T, N, 5, 6, 7, &d2, a.batch<double>(), 8, b.batch<double>(), 9, &d3, c.batch<double>(), 10, 3));
  PRODUCT(bf16, f32, cublasSgemmEx(h, N, N, 5, 6, 7, &s2, a, bf16, 8, b, bf16, 9, &s3, c, f32, 10));
  PRODUCT(CUDA_C_8I, c32, cublasCgemmEx(h, N, H, 4, 8, 8, &c2, a, CUDA_C_8I, 8, b, CUDA_C_8I, 8, &c3, c, c32, 10));
  PRODUCT(bf16, bf16, cublasGemmEx(h, T, N, 5, 6, 7, &s2, a, bf16, 8, b, bf16, 9, &s3, c, bf16, 10, CUBLAS_COMPUTE_32F, any));
  PRODUCT(f16, f16, cublasGemmEx_64(h, T, N, 5, 6, 7, &h2, a, f16, 8, b, f16, 9, &h3, c, f16, 10, CUBLAS_COMPUTE_16F, any));
  PRODUCT(i8, i32, cublasGemmEx(h, T, N, 8, 4, 12, &i2, a, i8, 12, b, i8, 16, &i3, c, i32, 12, CUBLAS_COMPUTE_32I, any));
  PRODUCT(i8, f32, cublasGemmEx(h, N, N, 5, 6, 7, &s2, a, i8, 8, b, i8, 9, &s3, c, f32, 10, f32, any));
  PRODUCT(f16, f32, cublasGemmStridedBatchedEx(h, N, T, 5, 6, 7, &s2, a, f16, 8, 99, b, f16, 9, 80, &s3, c, f32, 10, 70, 3, CUBLAS_COMPUTE_32F_FAST_TF32, any));
  PRODUCT(f32, f32, cublasGemmBatchedEx(h, N, N, 5, 6, 7, &s2, (void**)a.batch<float>(), f32, 8, (void**)b.batch<float>(), f32, 9, &s3, (void**)c.batch<float>(), f32, 10, 3, CUBLAS_COMPUTE_32F, any));

  const cublasOperation_t ops[] = {N, T};
  const int m[] = {5, 3}, n[] = {6, 2}, k[] = {7, 4}, ld[] = {8, 9}, sizes[] = {1, 2};
  const float alphas[] = {2, 1}, betas[] = {0, -3};
  PRODUCT(f32, f32, cublasSgemmGroupedBatched(h, ops, ops, m, n, k, alphas, a.batch<float>(), ld, b.batch<float>(), ld, betas, c.batch<float>(), ld, 2, sizes));
  PRODUCT(f16, f16, cublasGemmGroupedBatchedEx(h, ops, ops, m, n, k, alphas, (void**)a.batch<__half>(), f16, ld, (void**)b.batch<__half>(), f16, ld, betas, (void**)c.batch<__half>(), f16, ld, 2, sizes, CUBLAS_COMPUTE_32F));

  const float* scalars = upload(std::vector{s2, s3});
  CUDA(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 7, scalars, a, 8, b, 9, scalars + 1, c, 10));
  CUDA(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));

  PRODUCT(f32, f32, cublasSgemm(nullptr, N, N, 5, 6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, cublasOperation_t(7), N, 5, 6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, -6, 7, &s2, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, T, N, 5, 6, 7, &s2, a, 6, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, T, 5, 6, 7, &s2, a, 8, b, 5, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 7, &s2, a, 8, b, 9, &s3, c, 4));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 0, 6, 7, &s2, a, 0, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemm(h, N, N, 5, 6, 7, nullptr, a, 8, b, 9, &s3, c, 10));
  PRODUCT(f32, f32, cublasSgemmStridedBatched(h, N, T, 5, 6, 7, &s2, a, 8, 99, b, 9, 0, &s3, c, 10, 70, -1));
  PRODUCT(f32, f32, cublasGemmEx(h, N, N, 5, 6, 7, &s2, a, f32, 8, b, f16, 9, &s3, c, f32, 10, CUBLAS_COMPUTE_32F, any));
  PRODUCT(bf16, bf16, cublasGemmEx(h, N, N, 5, 6, 7, &h2, a, bf16, 8, b, bf16, 9, &h3, c, bf16, 10, CUBLAS_COMPUTE_16F, any));
  PRODUCT(e4m3, f32, cublasGemmEx(h, T, N, 16, 16, 16, &s2, a, e4m3, 16, b, e4m3, 16, &s3, c, f32, 16, CUBLAS_COMPUTE_32F, any));
  PRODUCT(i8, i32, cublasGemmEx(h, T, N, 8, 4, 12, &i2, a, i8, 13, b, i8, 16, &i3, c, i32, 12, CUBLAS_COMPUTE_32I, any));
  PRODUCT(f32, f32, cublasGemmEx(h, N, N, 5, 6, 7, &s2, a, f32, 8, b, f32, 9, &s3, c, f32, 10, CUBLAS_COMPUTE_32F, cublasGemmAlgo_t(24)));
}

void gemvs() {
  PRODUCT(f32, f32, cublasSgemv(h, N, 5, 6, &s2, a, 8, b, 1, &s3, c, 1));
  PRODUCT(f32, f32, cublasSgemv(h, T, 5, 6, &s2, a, 8, b, 2, &s0, c, 3));
  PRODUCT(f64, f64, cublasDgemv_64(h, N, 5, 6, &d2, a, 8, b, -2, &d3, c, -3));
  PRODUCT(c64, c64, cublasZgemv(h, H, 5, 6, &z2, a, 8, b, 1, &z3, c, 2));
  PRODUCT(f32, f32, cublasSgemv(h, N, 5, 0, &s2, a, 8, b, 1, &s3, c, 1));
  PRODUCT(c32, c32, cublasCgemvStridedBatched(h, T, 5, 6, &c2, a, 8, 50, b, 1, 7, &c3, c, 2, 20, 3));
  PRODUCT(f32, f32, cublasSgemvBatched(h, N, 5, 6, &s2, a.batch<float>(), 8, b.batch<float>(), 2, &s3, c.batch<float>(), 1, 3));
  PRODUCT(f16, f16, cublasHSHgemvStridedBatched(h, N, 5, 6, &s2, a, 8, 50, b, 1, 7, &s3, c, 2, 20, 3));
  PRODUCT(bf16, f32, cublasTSSgemvStridedBatched(h, T, 5, 6, &s2, a, 8, 50, b, 1, 7, &s3, c, 2, 20, 3));
  PRODUCT(f32, f32, cublasSgemv(h, T, 5, 6, &s2, a, 4, b, 1, &s3, c, 1));
}

/// A call of cublasLtMatmul whose A is transposed. It prints the digests of D and of `side`.
struct Matmul {
  Matmul(cudaDataType in, cudaDataType addend, cudaDataType out, int m = 32, int n = 16, int k = 48)
      : a(in, 1, 4 * m * k), b(in, 2, 4 * n * k), c(addend, 3, 4 * m * n), d(out, 4, 4 * m * n) {
    CUDA(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, f32));
    set(CUBLASLT_MATMUL_DESC_TRANSA, T);
    CUDA(cublasLtMatrixLayoutCreate(&layouts[0], in, k, m, k));
    CUDA(cublasLtMatrixLayoutCreate(&layouts[1], in, k, n, k));
    CUDA(cublasLtMatrixLayoutCreate(&layouts[2], addend, m, n, m));
    CUDA(cublasLtMatrixLayoutCreate(&layouts[3], out, m, n, m));
  }
  ~Matmul() {
    for (const cublasLtMatrixLayout_t layout : layouts) CUDA(cublasLtMatrixLayoutDestroy(layout));
    CUDA(cublasLtMatmulDescDestroy(operation));
  }

  template <class Value>
  Matmul& set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    CUDA(cublasLtMatmulDescSetAttribute(operation, attribute, &value, sizeof value));
    return *this;
  }
  /// `which` has some of the letters a to d.
  template <class Value>
  Matmul& set(const std::string& which, cublasLtMatrixLayoutAttribute_t attribute, Value value) {
    for (const char letter : which)
      CUDA(cublasLtMatrixLayoutSetAttribute(layouts[letter - 'a'], attribute, &value, sizeof value));
    return *this;
  }
  Matmul& epilogue(cublasLtEpilogue_t kind, const Buffer& bias, const Buffer& aux, int64_t ld) {
    constexpr int kWithAux = 128, kWithBias = 4 | 16 | 256 | 512;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, kind);
    if ((kind & kWithBias) != 0) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
    if ((kind & kWithAux) == 0) return *this;
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.data);
    return set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, ld);
  }

  void run(const char* name, std::vector<const Buffer*> sides = {}, const void* alpha = &s2,
           const void* beta = &s3) {
    static void* const workspace = uninitialized<char>(kWorkspace);
    const auto light = reinterpret_cast<cublasLtHandle_t>(h);
    cublasLtMatmulPreferenceOpaque_t preference;
    CUDA(cublasLtMatmulPreferenceInit(&preference));
    CUDA(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                              &kWorkspace, sizeof kWorkspace));
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    const int advice = cublasLtMatmulAlgoGetHeuristic(light, operation, layouts[0], layouts[1], layouts[2],
                                                      layouts[3], &preference, 1, &best, &found);
    const int status = cublasLtMatmul(light, operation, alpha, a, layouts[0], b, layouts[1], beta, c,
                                      layouts[2], d, layouts[3], found != 0 ? &best.algo : nullptr,
                                      workspace, kWorkspace, nullptr);
    std::printf("%s: %d %d %d %.*g", name, advice, found, status, digits, d.digest());
    for (const Buffer* side : sides) std::printf(" %.*g", digits, side->digest());
    std::printf("\n");
  }

  static constexpr size_t kWorkspace = 4 << 20;
  int digits = 12;
  Buffer a, b, c, d;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t layouts[4];
};

void descriptors() {
  Matmul plain(f32, f32, f32);
  int64_t value = 0;
  size_t size = 0;
  SHOW(cublasLtMatmulDescSetAttribute(plain.operation, CUBLASLT_MATMUL_DESC_TRANSA, &value, 8));
  SHOW(cublasLtMatmulDescSetAttribute(plain.operation, cublasLtMatmulDescAttributes_t(99), &value, 4));
  SHOW(cublasLtMatmulDescSetAttribute(plain.operation, CUBLASLT_MATMUL_DESC_TRANSA, nullptr, 4));
  SHOW(cublasLtMatmulDescGetAttribute(plain.operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, nullptr, 0, &size));
  SHOW(size);
  SHOW(cublasLtMatmulDescGetAttribute(plain.operation, CUBLASLT_MATMUL_DESC_FILL_MODE, &value, 4, nullptr));
  SHOW(value);
  SHOW(cublasLtMatrixLayoutGetAttribute(plain.layouts[0], CUBLASLT_MATRIX_LAYOUT_COLS, &value, 8, &size));
  SHOW(value);
  SHOW(cublasLtMatrixLayoutGetAttribute(plain.layouts[0], CUBLASLT_MATRIX_LAYOUT_COLS, &value, 4, &size));
}

void matmuls() {
  Matmul(f32, f32, f32).run("f32");
  Matmul(f16, f16, f16).run("f16");
  Matmul(bf16, f32, f32).run("bf16 to f32");
  Matmul(c32, c32, c32).set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, c32).set(CUBLASLT_MATMUL_DESC_TRANSA, H).run("complex", {}, &c2, &c3);
  Matmul(i8, i32, i32).set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32I).set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, i32).run("i8 to i32", {}, &i2, &i3);
  const float half = 0.5;
  Matmul(i8, i8, i8).set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32I).run("i8, saturated", {}, &s2, &half);
  Matmul(f32, f32, f32, 32, 32, 32).set("acd", CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW).run("by rows");
  Matmul(f32, f32, f32).set("abcd", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2).set("cd", CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{512}).set("c", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1).run("one C for a batch");
  Matmul(f32, f32, f32).set("cd", CUBLASLT_MATRIX_LAYOUT_LD, int64_t{40}).set("c", CUBLASLT_MATRIX_LAYOUT_LD, int64_t{0}).run("one column of C");
  Matmul(f32, f32, f32).set("abcd", CUBLASLT_MATRIX_LAYOUT_LD, int64_t{52}).run("padded");
  Matmul(f32, f32, f32).set("abcd", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2).set("acd", CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{1024}).run("batch");
  const Buffer factors(f32, 5);
  Matmul(f32, f32, f32).set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE).run("device scalars", {}, factors, (float*)factors + 4);
  Matmul(f16, f16, f16).set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST).run("alpha by row", {}, factors);
  for (const int mode : {CUBLASLT_POINTER_MODE_DEVICE_VECTOR, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST}) {
    Matmul(i8, i8, i8).set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32I).set(CUBLASLT_MATMUL_DESC_POINTER_MODE, mode)
        .run("i8, alpha by row", {}, factors, mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR ? (float*)factors + 64 : &s3);
  }

  Matmul(f32, f32, f32).set("a", CUBLASLT_MATRIX_LAYOUT_ROWS, uint64_t{40}).run("shapes differ");
  Matmul(f32, f32, f32).set("a", CUBLASLT_MATRIX_LAYOUT_LD, int64_t{40}).run("short ld");
  Matmul(f32, f32, f32).set("a", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2).run("batches differ");
  Matmul(f32, f16, f16).run("f32 to f16");
  Matmul(f32, f32, f32).set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, f64).run("wrong scale type", {}, &d2, &d3);
  Matmul(f32, f32, f32).set(CUBLASLT_MATMUL_DESC_TRANSC, T).run("C transposed");
  Matmul(f32, f32, f32).set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, factors.data).run("a bias, and no epilogue");
  Matmul(f32, f32, f32).set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, factors.data).run("a scale for f32");
}

void epilogues() {
  const float small = 1.F / 32;
  for (const int kind : {CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS,
                         CUBLASLT_EPILOGUE_RELU_AUX_BIAS, CUBLASLT_EPILOGUE_DRELU, CUBLASLT_EPILOGUE_DRELU_BGRAD,
                         CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU,
                         CUBLASLT_EPILOGUE_DGELU_BGRAD}) {
    const bool is_gelu = (kind & (CUBLASLT_EPILOGUE_GELU | 64)) != 0;
    const Buffer bias(f32, 5), aux(is_gelu ? f32 : i8, 6);
    Matmul call(f32, f32, f32);
    call.digits = is_gelu ? 4 : 12;
    call.epilogue(cublasLtEpilogue_t(kind), bias, aux, is_gelu ? 40 : 128);
    call.run(("epilogue " + std::to_string(kind)).c_str(), {&bias, &aux}, is_gelu ? &small : &s2);
  }
  for (const cublasLtEpilogue_t kind : {CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB}) {
    const Buffer bias(f16, 5);
    Matmul call(f16, f16, f16, 32, 32, 32);
    call.set(CUBLASLT_MATMUL_DESC_TRANSA, N).set(CUBLASLT_MATMUL_DESC_TRANSB, T);
    call.epilogue(kind, bias, bias, 0).run("gradient of an input's bias", {&bias});
  }
  const Buffer bias(bf16, 5);
  Matmul(bf16, bf16, bf16).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).set("abcd", CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2)
      .set("acd", CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{1024}).set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t{64}).run("batch of biases");
  Matmul(bf16, bf16, bf16).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, f32).run("a bias of another type");
  Matmul(bf16, bf16, bf16).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).set(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_RELU).run("a bias for a plain ReLU");
  Matmul(bf16, bf16, bf16, 32, 32, 32).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).set("abcd", CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW).run("a bias, by rows");
  Matmul(bf16, bf16, bf16).epilogue(CUBLASLT_EPILOGUE_RELU_AUX, bias, bias, 32).run("short ld of the mask");
  Matmul(bf16, bf16, bf16).epilogue(CUBLASLT_EPILOGUE_GELU_AUX, bias, bias, 16).run("short ld of the side output");
}

void eight_bit_floats() {
  std::vector<float> powers;
  for (const int value : small_integers<int>(2048, 7)) powers.push_back(std::exp2(value % 3));
  powers[0] = 0.5, powers[1024] = 4;
  const float* scales = upload(powers);
  const auto scaled = [&](Matmul&& call) -> Matmul& {
    return call.set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scales).set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scales + 1024);
  };
  const Buffer bias(bf16, 5), greatest(f32, 6);
  Matmul(e4m3, f32, f32).run("e4m3");
  scaled(Matmul(e4m3, bf16, bf16)).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).run("e4m3 with scales and a bias");
  scaled(Matmul(e4m3, f32, f32)).epilogue(CUBLASLT_EPILOGUE_BIAS, bias, bias, 0).run("e4m3 to f32 with a bias");
  scaled(Matmul(e4m3, f16, e4m3)).set(CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, upload(std::vector{8.F}))
      .set(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, greatest.data).run("to e4m3", {&greatest});
  Matmul(e4m3, f16, f16).set("a", CUBLASLT_MATRIX_LAYOUT_TYPE, e5m2).set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{1}).run("e5m2 by e4m3", {}, &s0);
  Matmul(e4m3, f32, f32, 32, 32, 32).set(CUBLASLT_MATMUL_DESC_TRANSA, N).set(CUBLASLT_MATMUL_DESC_TRANSB, T).set("abcd", CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW).run("e4m3, by rows");
  Matmul(e4m3, f32, f32).set(CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, scales).run("e4m3, with a scale for C");
  Matmul(e5m2, f16, f16).run("e5m2 by e5m2");
  Matmul(e4m3, f16, f16, 32, 32, 32).set(CUBLASLT_MATMUL_DESC_TRANSA, N).run("e4m3, not transposed");
  Matmul(e4m3, f16, f16, 32, 16, 40).run("e4m3, unaligned");
#if CUBLAS_VERSION >= 120900
  for (const auto& [of_a, of_b] : {std::pair(3, 3), {4, 4}, {4, 5}, {5, 4}, {5, 5}, {2, 2}}) {
    scaled(Matmul(e4m3, f32, f32, 256, 128, 256)).set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, of_a).set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, of_b)
        .run(("scale modes " + std::to_string(10 * of_a + of_b)).c_str(), {}, &s2, &s0);
  }
#endif
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  CUDA(cublasCreate(&h));
  handles();
  copies();
  gemms();
  gemvs();
  descriptors();
  matmuls();
  epilogues();
  eight_bit_floats();
  SHOW(cudaDeviceSynchronize());
  SHOW(cublasDestroy(h));
}
