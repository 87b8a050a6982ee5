// cuBLAS among kernels, streams and graphs. With no argument all is right; each names a mistake.
#include <cublas_v2.h>

#include <string>

#include "check.h"

constexpr int n = 8;
const float one = 1, zero = 0;
cublasHandle_t handle;

/// The upper `rows` of a matrix whose columns are n apart.
__global__ void fill(float* matrix, int rows, float value) {
  if (threadIdx.x < rows) matrix[threadIdx.y * n + threadIdx.x] = value;  // The kernel's write.
}

void fill_in(cudaStream_t stream, float* matrix, float value, int rows = n) {
  fill<<<1, dim3(n, n), 0, stream>>>(matrix, rows, value);
}

float* filled(float value, int rows = n) {
  float* matrix = uninitialized<float>(n * n);
  fill_in(nullptr, matrix, value, rows);
  CUDA(cudaDeviceSynchronize());
  return matrix;
}

void multiply(const float* a, const float* b, float* c, int rows = n, const float* beta = &zero) {
  CUDA(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, rows, n, n, &one, a, n, b, n, beta, c, n));  // The product.
}

float* managed() {
  float* matrix = nullptr;
  CUDA(cudaMallocManaged(&matrix, n * n * sizeof(float)));
  return matrix;
}

cudaGraphExec_t captured(cudaStream_t stream, float* a, const float* b, float* c) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  multiply(a, b, c);
  fill_in(stream, a, 5);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&executable, graph));
  return executable;
}

void use_rightly(cudaStream_t own, cudaStream_t other, float* a, const float* b, float* c) {
  // The rows below those of the product are no part of it, in A or in C.
  fill_in(other, a + n / 2, 2, n / 2);
  fill_in(other, c + n / 2, 7, n / 2);
  multiply(a, b, c, n / 2);
  CUDA(cudaDeviceSynchronize());
  REQUIRE(download(c, n * n)[n] == 6 * n && download(c, n * n)[n - 1] == 7);

  // Only its own row of the result depends on an unwritten row of A.
  multiply(filled(1, n - 1), b, c);
  CUDA(cudaStreamSynchronize(own));
  REQUIRE(download(c, n - 1)[n - 2] == 3 * n);

  const cudaGraphExec_t graph = captured(own, a, b, c);
  for (const float expected : {6 * n, 15 * n}) {
    CUDA(cudaGraphLaunch(graph, own));
    CUDA(cudaStreamSynchronize(own));
    REQUIRE(download(c, n * n)[0] == expected);
  }

  // A scalar on the device is read when the product runs.
  float *scalars = filled(0), *result = managed();
  CUDA(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  fill_in(own, scalars, 2, 1);
  CUDA(cublasSgemv(handle, CUBLAS_OP_N, n, n, scalars, a, n, b, 1, scalars + 1, result, 1));
  CUDA(cublasDestroy(handle));
  REQUIRE(result[n - 1] == 30 * n);
  std::puts("right");
}

int main(int count, char** words) {
  const std::string mistake = count > 1 ? words[1] : "";
  cudaStream_t own, other;
  CUDA(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CUDA(cublasCreate(&handle));
  CUDA(cublasSetStream(handle, own));
  float *a = filled(2), *b = filled(3), *c = uninitialized<float>(n * n);
  if (mistake.empty()) return use_rightly(own, other, a, b, c), 0;

  std::vector<float> on_host(n * n);
  if (mistake == "input-from-another-stream") fill_in(other, a, 1), multiply(a, b, c);
  if (mistake == "output-in-another-stream") multiply(a, b, c), fill_in(other, c, 1);
  if (mistake == "graph-beside-a-kernel") {
    fill_in(other, c, 1);
    CUDA(cudaGraphLaunch(captured(own, a, b, c), own));
  }
  if (mistake == "host-reads-early") {
    float* result = managed();
    multiply(a, b, result);
    on_host[0] = *result;  // The host's read.
  }
  if (mistake == "overrun") multiply(a, b, c + 1);
  if (mistake == "host-pointer") multiply(on_host.data(), b, c);
  if (mistake == "misaligned") multiply(reinterpret_cast<float*>(reinterpret_cast<char*>(a) + 2), b, c, 1);
  if (mistake == "freed") CUDA(cudaFree(b));  // The free.
  if (mistake == "freed") multiply(a, b, c);
  if (mistake == "in-place") multiply(a, b, a), multiply(a, b, c);
  if (mistake == "unwritten-input") multiply(filled(1, n - 1), b, c);
  if (mistake == "unwritten-addend") multiply(a, b, c, n, &one);
  if (mistake == "unwritten-to-managed") multiply(c, b, managed()), multiply(a, b, c);
  if (mistake == "another-function") cublasSscal(handle, n, &one, a, 1);
  const cudaError_t result = cudaDeviceSynchronize();
  if (result == cudaSuccess) download(c, n * n);
  std::puts(cudaGetErrorName(result));
}
