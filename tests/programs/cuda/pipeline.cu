// libcu++'s pipelines: one for the block, with two stages, and one for each thread. An argument
// leaves out their waits.
#include <cooperative_groups.h>

#include <cuda/pipeline>

#include "check.h"

constexpr int kThreads = 64;
constexpr int kTiles = 6;
constexpr int kStages = 2;

template <bool kWaits>
__global__ void reverse_tiles(const int* in, int* out) {
  __shared__ alignas(16) int tiles[kStages][kThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, kStages> state;
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  const int first = blockIdx.x * kTiles;
  for (int tile = 0, fetched = 0; tile < kTiles; ++tile) {
    for (; fetched < kTiles && fetched < tile + kStages; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % kStages], in + (first + fetched) * kThreads,
                         cuda::aligned_size_t<16>(sizeof tiles[0]), pipeline);
      pipeline.producer_commit();
    }
    if (kWaits) pipeline.consumer_wait();
    const int value = tiles[tile % kStages][kThreads - 1 - threadIdx.x];  // The block's read.
    out[(first + tile) * kThreads + threadIdx.x] = value;
    pipeline.consumer_release();
  }
}

template <bool kWaits>
__global__ void add_one(int* values) {
  __shared__ int staged[kThreads];
  int* value = values + blockIdx.x * kThreads + threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(&staged[threadIdx.x], value, sizeof(int), pipeline);
  pipeline.producer_commit();
  if (kWaits) pipeline.consumer_wait();
  *value = staged[threadIdx.x] + 1;  // The thread's read.
  pipeline.consumer_release();
}

int main(int argc, char**) {
  const int blocks = 3, count = blocks * kTiles * kThreads;
  const auto values = small_integers<int>(count, 1);
  int* out = uninitialized<int>(count);
  (argc == 1 ? reverse_tiles<true> : reverse_tiles<false>)<<<blocks, kThreads>>>(upload(values),
                                                                                 out);
  (argc == 1 ? add_one<true> : add_one<false>)<<<blocks * kTiles, kThreads>>>(out);
  const std::vector<int> results = download(out, count);
  for (int i = 0; i < count; ++i) REQUIRE(results[i] == values[i ^ (kThreads - 1)] + 1);
  std::puts("right");
}
