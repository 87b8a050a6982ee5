// CUTLASS's warp-specialised GEMM for Hopper: tensor copies in both directions, wgmma, and a 2 x 1
// cluster that shares its tiles of B by multicast.
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
// The adapter needs those before it.
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include "check.h"

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using cutlass::arch::Sm90;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;
using Tile = cute::Shape<cute::_128, cute::_64, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float,
    float, half_t, RowMajor, 8, half_t, RowMajor, 8,
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    Sm90, OpClassTensorOp, half_t, RowMajor, 8, half_t, ColumnMajor, 8, float, Tile, Cluster,
    cutlass::gemm::collective::StageCount<3>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

int main() {
  const int m = 500, n = 136, k = 328;
  const auto a = small_integers<half_t>(m * k, 1);
  const auto b = small_integers<half_t>(n * k, 2);
  half_t* d = uninitialized<half_t>(m * n);
  Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                            {m, n, k},
                            {upload(a), {k, {}, 0}, upload(b), {k, {}, 0}},
                            {{1, 0}, d, {n, {}, 0}, d, {n, {}, 0}}};
  arguments.hw_info.sm_count = 4;  // So that each block works through several tiles.
  Gemm gemm;
  REQUIRE(gemm.can_implement(arguments) == cutlass::Status::kSuccess);
  char* workspace = uninitialized<char>(Gemm::get_workspace_size(arguments));
  REQUIRE(gemm.run(arguments, workspace) == cutlass::Status::kSuccess);
  require_product(a, b, download(d, m * n), m, n, k);
  std::puts("right");
}
