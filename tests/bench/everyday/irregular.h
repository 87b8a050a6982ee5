// Jobs whose addresses or branches depend on their data.
#pragma once

#include "job.h"

__global__ void look_up(const float* table, const unsigned* keys, float* out) {
  out[thread_number()] = table[keys[thread_number()]];
}

inline void gather() {
  constexpr unsigned kCount = 1 << 22;
  Array<float> table(kCount, noise), out(kCount);
  Array<unsigned> keys(kCount, [](unsigned i) { return scramble(i) % kCount; });
  compare(
      out, [&] { look_up<<<kCount / kBlock, kBlock>>>(table.gpu, keys.gpu, out.gpu); },
      [&] {
        for (unsigned i = 0; i < kCount; ++i) out[i] = table[keys[i]];
      });
}

__global__ void permute(const float* values, const unsigned* places, float* out) {
  out[places[thread_number()]] = values[thread_number()];
}

inline void scatter() {
  constexpr unsigned kCount = 1 << 22;
  Array<float> values(kCount, noise), out(kCount);
  Array<unsigned> places(kCount, [](unsigned i) { return i * 0x9E3779B1U % kCount; });
  compare(
      out, [&] { permute<<<kCount / kBlock, kBlock>>>(values.gpu, places.gpu, out.gpu); },
      [&] {
        for (unsigned i = 0; i < kCount; ++i) out[places[i]] = values[i];
      });
}

__global__ void count_bytes(const unsigned char* text, unsigned size, unsigned* totals) {
  __shared__ unsigned counts[kBlock];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = thread_number(); i < size; i += gridDim.x * kBlock)
    atomicAdd(&counts[text[i]], 1);
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

inline void histogram() {
  constexpr unsigned kSize = 1 << 23;
  Array<unsigned char> text(kSize, [](unsigned i) { return scramble(i) & scramble(~i); });
  Array<unsigned> totals(kBlock);
  compare(
      totals, [&] { count_bytes<<<264, kBlock>>>(text.gpu, kSize, totals.gpu); },
      [&] {
        for (const unsigned char letter : text.host) ++totals[letter];
      });
}

constexpr unsigned kRun = 2 * kBlock;

// Bitonic.
__global__ void sort_runs(unsigned* keys) {
  __shared__ unsigned run[kRun];
  keys += blockIdx.x * kRun;
  for (unsigned i = threadIdx.x; i < kRun; i += kBlock) run[i] = keys[i];
  for (unsigned size = 2; size <= kRun; size *= 2) {
    for (unsigned gap = size / 2; gap != 0; gap /= 2) {
      __syncthreads();
      const unsigned low = 2 * threadIdx.x - threadIdx.x % gap;
      const unsigned one = run[low], other = run[low + gap];
      if ((one > other) == ((low & size) == 0)) run[low] = other, run[low + gap] = one;
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kRun; i += kBlock) keys[i] = run[i];
}

inline void sort() {
  constexpr unsigned kRuns = 512;
  Array<unsigned> keys(kRuns * kRun, scramble);
  compare(
      keys, [&] { sort_runs<<<kRuns, kBlock>>>(keys.gpu); },
      [&] {
        for (unsigned run = 0; run < kRuns; ++run)
          std::sort(&keys[run * kRun], &keys[run * kRun] + kRun);
      });
}

constexpr size_t kPoolWords = size_t{1} << 28;

__host__ __device__ inline size_t page_for(unsigned step, unsigned block) {
  return (step * 64 + block) * 4099 % (kPoolWords / kPageWords) * size_t{kPageWords};
}

__global__ void append(unsigned* pool, unsigned* sums, unsigned step) {
  unsigned* page = pool + page_for(step, blockIdx.x);
  for (unsigned i = threadIdx.x; i < kPageWords; i += kBlock) page[i] = scramble(step + i);
  sums[thread_number()] += page[threadIdx.x];
}

/// Each launch touches 64 pages of a gigabyte, as with a model's cache.
inline void sparse_buffer() {
  constexpr unsigned kSteps = 100;
  unsigned* pool = nullptr;
  check(cudaMalloc(&pool, kPoolWords * sizeof *pool));
  check(cudaMemset(pool, 0, kPoolWords * sizeof *pool));
  auto* const own_pool = static_cast<unsigned*>(std::calloc(kPoolWords, sizeof *pool));
  Array<unsigned> sums(64 * kBlock);
  compare(
      sums,
      [&] {
        for (unsigned step = 0; step < kSteps; ++step) append<<<64, kBlock>>>(pool, sums.gpu, step);
      },
      [&] {
        for (unsigned step = 0; step < kSteps; ++step) {
          for (unsigned block = 0; block < 64; ++block) {
            unsigned* page = own_pool + page_for(step, block);
            for (unsigned i = 0; i < kPageWords; ++i) page[i] = scramble(step + i);
            for (unsigned i = 0; i < kBlock; ++i) sums[block * kBlock + i] += page[i];
          }
        }
      });
  std::free(own_pool);
}
