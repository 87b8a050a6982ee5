// c = a * b^T + 1, a tile after the other. Warp 0 loads two stages by TMA, warp 1 multiplies, and
// warps 2 to 5 preset and drain the accumulator. With BLOCKS=2 a pair computes each tile.
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>

enum Mistake {
  kNone,
  kFreesStageByArrival,
  kReadsBeforeCommit,
  kSkipsWaitForLoad,
  kSkipsWaitForStore,
  kCountsLanesByRole,
  kNeverFrees,
  kFreesEarly,
  kAllocatesBeforePeer,
  kFreesWithoutPeer,
  kPeerLeaves,
};

#define TEXT(x) #x
#define GROUP_OF(blocks) ".cta_group::" TEXT(blocks)
#define GROUP GROUP_OF(BLOCKS)
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

constexpr int M = 128, N = 16, K = 32, STAGES = 2, STEPS = 3, TILES = 2;  // M is a block's.

__device__ uint32_t address(const void* p) { return __cvta_generic_to_shared(p); }
__device__ uint32_t in_even_block(const void* p) { return address(p) & ~(1 << 24); }

__device__ void wait(const uint64_t& barrier, uint32_t parity) {
  PTX("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
      " @!p bra AGAIN; }",
      "r"(address(&barrier)), "r"(parity));
}

__device__ void commit(uint64_t& barrier) {
  PTX("tcgen05.commit" GROUP
      ".mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;",
      "r"(address(&barrier)), "h"(uint16_t{(1 << BLOCKS) - 1}));
}

__device__ void meet() { PTX("barrier.cluster.arrive; barrier.cluster.wait;"); }

__device__ void load(void* to, const CUtensorMap& map, int k, int row, uint64_t& full) {
  PTX("cp.async.bulk.tensor.2d" GROUP
      ".shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];",
      "r"(address(to)), "l"(&map), "r"(k), "r"(row), "r"(in_even_block(&full)));
}

// Rows of 64 bytes, swizzled.
__device__ uint64_t descriptor(const __half* start) {
  return (address(start) & 0x3FFFF) >> 4 | 32ull << 32 | 1ull << 46 | 4ull << 61;
}

__device__ void multiply(uint32_t total, const __half* x, const __half* y) {
  PTX("tcgen05.mma" GROUP ".kind::f16 [%0], %1, %2, %3, 1;", "r"(total), "l"(descriptor(x)),
      "l"(descriptor(y)), "n"(1 << 4 | N / 8 << 17 | M * BLOCKS / 16 << 24));
}

__device__ void allocate(uint32_t& slot) {
  PTX("tcgen05.alloc" GROUP ".sync.aligned.shared::cta.b32 [%0], 32;", "r"(address(&slot)));
}

__device__ void deallocate(uint32_t first) {
  PTX("tcgen05.dealloc" GROUP ".sync.aligned.b32 %0, 32;", "r"(first));
}

__device__ void load_cells(uint32_t at, float* v) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0, %1, %2, %3}, [%4];"
               : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3])
               : "r"(at));
}

__device__ void fill_cells(uint32_t at, float value) {
  PTX("tcgen05.st.sync.aligned.32x32b.x4.b32 [%0], {%1, %1, %1, %1};", "r"(at), "f"(value));
}

extern "C" __global__ void __cluster_dims__(BLOCKS)
    product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c,
            Mistake mistake) {
  __shared__ alignas(512) __half x[STAGES][M * K], y[STAGES][N / BLOCKS * K];
  __shared__ uint64_t full[STAGES], empty[STAGES], ready, preset;
  __shared__ uint32_t slot;
  const int rank = blockIdx.x, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (threadIdx.x == 0) {
    for (uint64_t* each : {full, full + 1, empty, empty + 1, &ready})
      PTX("mbarrier.init.shared::cta.b64 [%0], 1;", "r"(address(each)));
    PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(address(&preset)), "n"(128 * BLOCKS));
  }
  if (mistake != kAllocatesBeforePeer) meet();
  if (warp == 1) allocate(slot);  // alloc
  meet();
  const uint32_t total = slot;

  if (threadIdx.x == 0) {
#pragma unroll 1
    for (int i = 0; i < TILES * STEPS; ++i) {
      const int s = i % STAGES, k = i % STEPS * K;
      wait(empty[s], (i / STAGES + 1) % 2);
      if (rank == 0)
        PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(address(&full[s])),
            "n"(BLOCKS * (sizeof x[0] + sizeof y[0])));
      load(x[s], a, k, (i / STEPS * BLOCKS + rank) * M, full[s]);  // refill
      load(y[s], b, k, rank * N / BLOCKS, full[s]);                // refill
    }
  } else if (threadIdx.x == 32 && rank == 0) {
#pragma unroll 1
    for (int i = 0; i < TILES * STEPS; ++i) {
      const int s = i % STAGES;
      if (i % STEPS == 0) wait(preset, i / STEPS % 2);
      wait(full[s], i / STAGES % 2);
      PTX("tcgen05.fence::after_thread_sync;");
      for (int k = 0; k < K; k += 16) multiply(total, x[s] + k, y[s] + k);  // mma
      if (mistake == kFreesStageByArrival)
        PTX("mbarrier.arrive.shared::cta.b64 _, [%0];", "r"(address(&empty[s])));
      else
        commit(empty[s]);
      if (i % STEPS == STEPS - 1) commit(ready);
    }
  } else if (warp >= 2) {
    const int top = (mistake == kCountsLanesByRole ? warp - 2 : warp % 4) * 32;
    const uint32_t own = total + (top << 16);
    float v[N] = {};
#pragma unroll 1
    for (int tile = 0; tile <= TILES; ++tile) {
      if (tile > 0) {
        if (mistake != kReadsBeforeCommit) wait(ready, (tile - 1) % 2);
        __syncwarp();
        for (int n = 0; n < N; n += 4) load_cells(own + n, v + n);  // ld
        if (mistake != kSkipsWaitForLoad) PTX("tcgen05.wait::ld.sync.aligned;");
        if (mistake == kReadsBeforeCommit) wait(ready, (tile - 1) % 2);
      }
      if (tile < TILES) {
        for (int n = 0; n < N; n += 4) fill_cells(own + n, 1);  // st
        if (mistake != kSkipsWaitForStore) PTX("tcgen05.wait::st.sync.aligned;");
        PTX("tcgen05.fence::before_thread_sync;");
        PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(in_even_block(&preset)));
      }
      float* row = c + (((tile - 1) * BLOCKS + rank) * M + top + lane) * N;
      for (int n = 0; tile > 0 && n < N; n += 4)
        *reinterpret_cast<float4*>(row + n) = {v[n], v[n + 1], v[n + 2], v[n + 3]};  // result
    }
  }

  if (mistake == kPeerLeaves && rank == 1) return;
  if (mistake == kFreesWithoutPeer)
    __syncthreads();
  else if (mistake == kFreesEarly)
    __syncwarp();
  else
    meet();
  if (warp == 1 && mistake != kNeverFrees) deallocate(total);  // dealloc
}
