// Kernels that handle unwritten, racing or stale values. Each is right as it stands, and wrong when
// its second parameter is true. The program runs the one that it is given the name of.
//
// A comment of the form "name: part" marks a line that the report on that kernel shows. An
// optimiser may give a load the line of its loop.
#include <cuda_fp16.h>
#include <mma.h>

#include <cassert>
#include <cstring>
#include <map>
#include <string>

#include "check.h"

// `data` holds 1024 words that count up.

__device__ __noinline__ int larger(int a, int b) { return a > b ? a : b; }

__global__ void local_array(int* data, bool wrong) {
  int seen[8];
  assert(blockDim.x == 64);
  for (int i = 0; i < data[wrong ? 7 : 8]; ++i) seen[i] = i;
  int best = 0;
  for (int i = 0; i < data[8]; ++i) best = larger(best, seen[i]);  // local_array: read
  data[64 + threadIdx.x] = best;                                   // local_array: use
}

__global__ void scan_tail(int* data, bool wrong) {
  __shared__ int slots[32];
  const int lane = threadIdx.x;
  if (lane < 5) slots[lane] = data[lane];
  __syncthreads();
  if (lane >= 32) return;
  int sum = slots[lane];  // scan_tail: read
  for (int step = 1; step < 32; step *= 2) {
    const int below = __shfl_up_sync(~0U, sum, step);
    if (lane >= step) sum += below;
  }
  if (lane < (wrong ? 6 : 5)) data[64 + lane] = sum;  // scan_tail: use
}

__global__ void padding_rows(int* data, bool wrong) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) half a[16 * 16];
  __shared__ alignas(32) half b[16 * 16];
  __shared__ alignas(32) float d[16 * 16];
  if (threadIdx.x >= 32) return;
  for (int i = threadIdx.x; i < 256; i += 32) {
    if (i < 3 * 16) a[i] = __int2half_rn(data[i % 4]);
    b[i] = __int2half_rn(1);
  }
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, 16);  // padding_rows: read
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(d, sum, 16, mem_row_major);
  __syncwarp();
  const int rows = wrong ? 4 : 3;
  for (int i = threadIdx.x; i < rows * 16; i += 32) data[64 + i] = d[i];  // padding_rows: use
}

__global__ void padded_sine(int* data, bool wrong) {
  __shared__ double angles[64];
  __shared__ double sines[64];
  const int t = threadIdx.x;
  if (t < 50) angles[t] = data[t];
  __syncthreads();
  const double angle = angles[t];  // padded_sine: read
  sines[t] = sin(angle);
  __syncthreads();
  if (t < 50) data[64 + t] = 100 * sines[(wrong ? 50 : 49) - t];  // padded_sine: use
}

struct Padded {
  char tag;
  double value;
};

__global__ void struct_padding(int* data, bool wrong) {
  __shared__ Padded staged[64];
  staged[threadIdx.x].value = 1;
  if (!wrong) staged[threadIdx.x].tag = 2;
  __syncthreads();
  Padded one = staged[63 - threadIdx.x];  // struct_padding: read
  one.value += one.tag;
  reinterpret_cast<Padded*>(data)[threadIdx.x] = one;  // struct_padding: use
}

__global__ void spare_warp(int* data, bool wrong) {
  const float x = data[threadIdx.x % 32];  // spare_warp: read
  const float y = 100 * (tanhf(x) + sinf(1e6F * x) + erff(x));
  if (threadIdx.x < 32) data[threadIdx.x] = y;                 // spare_warp: write
  if (threadIdx.x >= 32 && wrong) data[64 + threadIdx.x] = y;  // spare_warp: use
}

__global__ void dropped_prefetch(int* data, bool wrong) {
  __shared__ int stages[2][64];
  const int t = threadIdx.x;
  stages[0][t] = data[t];
  __syncthreads();
  int sum = 0;
  int next = stages[0][63 - t];
  const int rounds = data[4];
  for (int round = 1; round <= rounds; ++round) {  // dropped_prefetch: read
    sum += next;
    stages[round % 2][t] = data[round * 64 + t];  // dropped_prefetch: write
    if (round != rounds) __syncthreads();
    next = stages[round % 2][63 - t];  // dropped_prefetch: read
  }
  data[512 + t] = wrong ? sum + next : sum;  // dropped_prefetch: use
}

__global__ void seeded_swap(int* data, bool wrong) {
  const int seed = *data;  // seeded_swap: read
  int old = seed;
  for (int assumed = ~old; assumed != old;) {
    assumed = old;
    old = atomicCAS(data, assumed, 3 * assumed + 1);  // seeded_swap: write
  }
  data[64 + threadIdx.x] = wrong ? seed : old;  // seeded_swap: use
}

__global__ void seeded_maximum(int* data, bool wrong) {
  const float mine = threadIdx.x;
  int old = *data;  // seeded_maximum: read
  if (wrong && __int_as_float(old) < mine) data[64 + threadIdx.x] = 1;  // seeded_maximum: use
  while (__int_as_float(old) < mine) {
    const int assumed = old;
    old = atomicCAS(data, assumed, __float_as_int(mine));  // seeded_maximum: write
    if (old == assumed) break;
  }
}

__global__ void volatile_lock(int* data, bool wrong) {
  volatile int* total = data + 1;
  if (threadIdx.x % 32 != 0) return;
  while (atomicCAS(data, 0, 1) != 0) {
  }
  const int before = *total;  // volatile_lock: read
  *total = before + 1;        // volatile_lock: write, use
  if (!wrong) __threadfence();
  atomicExch(data, 0);
}

__global__ void own_flag(int* data, bool wrong) {
  volatile int* mailbox = data;
  if (threadIdx.x == 32) *mailbox = 42;  // own_flag: write
  if (threadIdx.x != 0) return;
  int message = *mailbox;  // own_flag: read
  while (!wrong && message <= 0) message = *mailbox;  // own_flag: read
  data[64] = message;  // own_flag: use
}

int main(int count, char** arguments) {
  const std::map<std::string, void (*)(int*, bool)> kernels{
      {"local_array", local_array},     {"scan_tail", scan_tail},
      {"padding_rows", padding_rows},   {"struct_padding", struct_padding},
      {"spare_warp", spare_warp},       {"dropped_prefetch", dropped_prefetch},
      {"seeded_swap", seeded_swap},     {"seeded_maximum", seeded_maximum},
      {"volatile_lock", volatile_lock}, {"own_flag", own_flag},
      {"padded_sine", padded_sine}};
  REQUIRE(count == 3);
  std::vector<int> numbers(1024);
  for (int i = 0; i < 1024; ++i) numbers[i] = i;
  int* data = upload(numbers);
  kernels.at(arguments[1])<<<1, 64>>>(data, std::strcmp(arguments[2], "wrong") == 0);
  download(data, numbers.size());
}
