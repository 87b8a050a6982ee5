// CUTLASS's multistage GEMM for Ampere: cp.async, ldmatrix and mma, with ragged edges.
#include <cutlass/gemm/device/gemm.h>

#include "check.h"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using Gemm = cutlass::gemm::device::Gemm<
    half_t, RowMajor, half_t, ColumnMajor, float, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<64, 64, 32>, GemmShape<32, 32, 32>, GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<float, 4, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, 3>;

int main() {
  const int m = 136, n = 120, k = 200;
  const auto a = small_integers<half_t>(m * k, 1);
  const auto b = small_integers<half_t>(n * k, 2);
  float* d = uninitialized<float>(m * n);
  const Gemm::Arguments arguments({m, n, k}, {upload(a), k}, {upload(b), k}, {d, n}, {d, n},
                                  {1, 0});
  REQUIRE(Gemm()(arguments) == cutlass::Status::kSuccess);
  require_product(a, b, download(d, m * n), m, n, k);
  std::puts("right");
}
