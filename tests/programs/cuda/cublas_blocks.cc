// cublasLtMatmul with Blackwell's scales for blocks, against sums on the host.
#include <cublasLt.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

namespace {

constexpr int kM = 160, kN = 48, kK = 160;  // None fills its tiles of scales.

std::mt19937 dice;

void* upload(const std::vector<unsigned char>& bytes) {
  void* pointer = nullptr;
  cudaMalloc(&pointer, bytes.size());
  cudaMemcpy(pointer, bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
  return pointer;
}

// Rows of kK elements. Every element and scale is a small power of two, so that sums are exact.
struct Factor {
  Factor(int rows, bool has_four_bits) {
    const int block = has_four_bits ? 16 : 32;
    const int tiles_across = (kK / block + 3) / 4;
    std::vector<unsigned char> codes(rows * kK / (has_four_bits ? 2 : 1));
    std::vector<unsigned char> tiles((rows + 127) / 128 * tiles_across * 512, 0xFF);
    for (int i = 0, scale = 0; i < rows * kK; ++i) {
      const int row = i / kK, run = i % kK / block;
      if (i % block == 0) {
        scale = dice() % 3;
        const int tile = row / 128 * tiles_across + run / 4;
        tiles[512 * tile + row % 32 * 16 + row % 128 / 32 * 4 + run % 4] =
            has_four_bits ? (7 + scale) << 3 : 127 + scale;
      }
      const int power = dice() % 3, negative = dice() % 2;
      if (has_four_bits) codes[i / 2] |= (negative << 3 | (1 + power) << 1) << i % 2 * 4;
      if (!has_four_bits) codes[i] = negative << 7 | (7 + power) << 3;
      values.push_back(std::ldexp(negative ? -1 : 1, power + scale));
    }
    elements = upload(codes);
    scales = upload(tiles);
  }

  std::vector<float> values;
  void* elements;
  void* scales;
};

void multiply(const char* name, cudaDataType type, cublasLtMatmulMatrixScale_t mode) {
  const Factor a(kM, type == CUDA_R_4F_E2M1), b(kN, type == CUDA_R_4F_E2M1);
  cublasLtHandle_t handle;
  cublasLtCreate(&handle);
  cublasLtMatmulDesc_t matmul;
  cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    cublasLtMatmulDescSetAttribute(matmul, attribute, &value, sizeof value);
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, mode);
  set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, mode);
  set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, a.scales);
  set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, b.scales);
  cublasLtMatrixLayout_t of_a, of_b, of_d;
  cublasLtMatrixLayoutCreate(&of_a, type, kK, kM, kK);
  cublasLtMatrixLayoutCreate(&of_b, type, kK, kN, kK);
  cublasLtMatrixLayoutCreate(&of_d, CUDA_R_32F, kM, kN, kM);
  std::vector<float> got(kM * kN);
  void* d = nullptr;
  cudaMalloc(&d, got.size() * sizeof(float));
  const float one = 1, zero = 0;
  const cublasStatus_t status = cublasLtMatmul(handle, matmul, &one, a.elements, of_a, b.elements, of_b,
                                               &zero, d, of_d, d, of_d, nullptr, nullptr, 0, nullptr);
  if (status != CUBLAS_STATUS_SUCCESS) return void(std::printf("%s: status %d\n", name, status));
  cudaMemcpy(got.data(), d, got.size() * sizeof(float), cudaMemcpyDeviceToHost);
  int wrong = 0;
  for (int i = 0; i < kM * kN; ++i) {
    float sum = 0;
    for (int k = 0; k < kK; ++k) sum += a.values[i % kM * kK + k] * b.values[i / kM * kK + k];
    wrong += got[i] != sum;
  }
  std::printf("%s: %d wrong\n", name, wrong);
}

}  // namespace

int main() {
  multiply("MXFP8", CUDA_R_8F_E4M3, CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0);
  multiply("NVFP4", CUDA_R_4F_E2M1, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3);
}
