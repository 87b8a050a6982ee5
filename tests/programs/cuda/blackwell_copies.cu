// Blackwell's launch control, and its tensor maps as the driver makes them.
#include <cuda.h>

#include <cstdint>
#include <string>

#include "check.h"

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

__device__ uint32_t shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__device__ void start(uint64_t* barrier) {
  PTX("mbarrier.init.shared::cta.b64 [%0], 1;", "r"(shared_address(barrier)));
  PTX("fence.proxy.async.shared::cta;");
}

__device__ void expect(uint64_t* barrier, uint32_t bytes) {
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(shared_address(barrier)),
      "r"(bytes));
}

__device__ void wait(const uint64_t* barrier, uint32_t parity) {
  PTX("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
      " @!p bra AGAIN; }",
      "r"(shared_address(barrier)), "r"(parity));
}

#define TRY_CANCEL                                                                             \
  "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%0], " \
  "[%1];"
#define READ_ANSWER                                                                      \
  "{ .reg .pred p; .reg .b128 r; ld.shared.b128 r, [%2];"                                \
  " clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, r; selp.u32 %1, 1, 0, p;" \
  " @p clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %0, r; }"

constexpr int kTiles = 400, kThreads = 64;

__global__ void steal(int* out, int* started, bool hands_back) {
  __shared__ uint4 answer;
  __shared__ uint64_t answered;
  if (threadIdx.x == 0) {
    start(&answered);
    started[blockIdx.x] = 1;
  }
  __syncthreads();
  const uint32_t at = shared_address(&answer);
  for (uint32_t tile = blockIdx.x, more = 1, parity = 0; more; parity ^= 1) {
    if (threadIdx.x == 0) {
      expect(&answered, sizeof answer);
      PTX(TRY_CANCEL, "r"(at), "r"(shared_address(&answered)));  // request
    }
    out[tile * kThreads + threadIdx.x] += tile + 1;
    wait(&answered, parity);
    asm volatile(READ_ANSWER : "+r"(tile), "=r"(more) : "r"(at) : "memory");  // read
    PTX("fence.proxy.async.shared::cta;");
    if (hands_back) __syncthreads();
  }
}

void run_stealers(bool hands_back) {
  int* out = upload(std::vector<int>(kTiles * kThreads));
  int* started = upload(std::vector<int>(kTiles));
  steal<<<kTiles, kThreads>>>(out, started, hands_back);
  if (cudaDeviceSynchronize() != cudaSuccess) return;
  const std::vector<int> sums = download(out, kTiles * kThreads);
  for (int i = 0; i < kTiles * kThreads; ++i) REQUIRE(sums[i] == i / kThreads + 1);
  int blocks = 0;
  for (const int flag : download(started, kTiles)) blocks += flag;
  std::printf("%d blocks ran\n", blocks);
}

/// Loads two rows of padded 4-bit elements, and then two pixels and a halo of one.
__global__ void load_both(const __grid_constant__ CUtensorMap packed,
                          const __grid_constant__ CUtensorMap wide, uint8_t* out) {
  __shared__ alignas(1024) uint8_t tiles[2048];
  __shared__ uint64_t landed;
  start(&landed);
  expect(&landed, 2 * 64 + 3 * 64);
  PTX("cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, 0}], [%2];",
      "r"(shared_address(tiles)), "l"(&packed), "r"(shared_address(&landed)));
  PTX("cp.async.bulk.tensor.3d.im2col::w.shared::cta.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, 1, 0}], [%2], {1, 0};",
      "r"(shared_address(tiles + 1024)), "l"(&wide), "r"(shared_address(&landed)));
  wait(&landed, 0);
  out[0] = tiles[16];
  out[1] = tiles[128 + 32];
  out[2] = tiles[1024 + 128 + 16];
}

void run_maps() {
  std::vector<uint8_t> bytes(256);
  for (int i = 0; i < 256; ++i) bytes[i] = i;
  uint8_t* tensor = upload(bytes);
  const cuuint64_t rows[]{128, 4}, images[]{64, 2, 2}, strides[]{64, 128};
  const cuuint32_t box[]{128, 2}, ones[]{1, 1, 1};
  CUtensorMap packed, wide;
  const CUresult results[]{
      cuTensorMapEncodeTiled(&packed, CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B, 2, tensor, rows,
                             strides, box, ones, CU_TENSOR_MAP_INTERLEAVE_NONE,
                             CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B, {}, {}),
      cuTensorMapEncodeIm2colWide(&wide, CU_TENSOR_MAP_DATA_TYPE_UINT8, 3, tensor, images, strides,
                                  0, 0, 64, 2, ones, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                  CU_TENSOR_MAP_IM2COL_WIDE_MODE_W, CU_TENSOR_MAP_SWIZZLE_64B, {},
                                  {})};
  std::printf("encoded: %d %d\n", results[0], results[1]);
  if (results[0] != CUDA_SUCCESS) return;
  uint8_t* out = uninitialized<uint8_t>(3);
  load_both<<<1, 1>>>(packed, wide, out);
  REQUIRE((download(out, 3) == std::vector<uint8_t>{8, 64, 192}));
}

int main(int, char** arguments) {
  const std::string what = arguments[1];
  what == "maps" ? run_maps() : run_stealers(what == "right");
}
