// Volatile and relaxed data. Each kernel has a right form and a wrong one, whose lines are marked.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cassert>
#include <cstring>
#include <cuda/atomic>
#include <map>
#include <string>
#include <vector>

#include "check.h"

namespace cg = cooperative_groups;

// `in` counts up from 1, and `out` and `flags` start as zeros.
#define KERNEL(name) __global__ void name(const int* in, int* out, int* flags, bool wrong)
#define ME threadIdx.x
constexpr int kThreads = 64;

__device__ void clear(volatile int* words) {
  words[ME] = 0;
  __syncthreads();
}

// Tests that do not make a value its own flag.

KERNEL(asserted) {
  __shared__ volatile int words[kThreads];
  clear(words);
  words[ME] = in[ME];  // asserted: write
  if (!wrong) __syncthreads();
  const int other = words[63 - ME];  // asserted: read
  assert(other != -1);
  out[ME] = other;
}

KERNEL(guarded_division) {
  __shared__ volatile int words[kThreads];
  clear(words);
  words[ME] = in[ME];  // guarded_division: write
  if (!wrong) __syncthreads();
  const int other = words[63 - ME];  // guarded_division: read
  out[ME] = other != 0 ? in[ME] / other : 0;
}

KERNEL(counted_blanks) {
  volatile int* words = flags + kThreads;
  if (blockIdx.x == 0) words[ME] = in[ME];  // counted_blanks: write
  if (blockIdx.x == 0) return;
  if (wrong) {
    const int other = words[ME];  // counted_blanks: read
    if (other == 0) atomicAdd(flags, 1);
    out[ME] = other;
  } else if (const int other = words[63 - ME]; other != 0) {
    out[ME] = other;
  } else {
    atomicAdd(flags, 1);
  }
}

KERNEL(memo) {
  __shared__ volatile int squares[kThreads];
  clear(squares);
  const int key = in[ME] % 32;
  int square = squares[key];  // memo: read
  if (square == 0) {
    square = (key + 1) * (key + 1);
    squares[key] = square;  // memo: write
  }
  if (wrong) square += squares[key ^ 1];  // memo: read
  out[ME] = square;
}

// Values that steer.

KERNEL(threshold) {
  __shared__ volatile int words[kThreads];
  clear(words);
  if (ME == 63) words[0] = in[5];  // threshold: write
  if (!wrong) __syncthreads();
  if (ME < 32 && in[ME] > words[0]) out[ME] = 1;  // threshold: read
}

KERNEL(loop_bound) {
  __shared__ volatile int words[kThreads];
  clear(words);
  if (ME == 0) words[0] = in[5];  // loop_bound: write
  if (!wrong) __syncthreads();
  if (ME < 32) return;
  int sum = 0;
  for (int i = 0; i < words[0]; ++i) sum += in[i];  // loop_bound: read
  out[ME] = sum;
}

// A flag may stop work, but work that waits for one must wait.
KERNEL(early_exit) {
  __shared__ volatile int words[kThreads];
  clear(words);
  if (ME == 0) words[0] = 1;  // early_exit: write
  if (ME < 32) return;
  if (wrong) {
    if (words[0] != 0) out[ME] = in[ME];  // early_exit: read
  } else {
    if (words[0] != 0) return;
    atomicAdd(flags, in[ME]);
  }
}

KERNEL(search) {
  __shared__ volatile int found[kThreads];
  clear(found);
  if (wrong && ME == 0) out[1] = found[0];  // search: read
  for (int i = ME; i < 1024 && !found[0]; i += kThreads) {
    if (in[i] % 512 == 33) found[0] = i;  // search: write
  }
  __syncthreads();
  if (ME == 0) out[0] = found[0];
}

// Sums.

KERNEL(histogram) {
  __shared__ int bins[kThreads];
  clear(bins);
  atomicAdd(bins + in[ME] % 8, 1);  // histogram: write
  if (!wrong) __syncthreads();
  if (ME >= 56) atomicAdd(out + ME, static_cast<volatile int*>(bins)[ME % 8]);  // histogram: read
}

KERNEL(pruning) {
  __shared__ int best[kThreads];
  clear(best);
  int mine = 0;
  for (int i = 4 * ME; i < 4 * ME + 4; ++i) {
    const int bound = *static_cast<volatile int*>(best);  // pruning: read
    if (wrong) out[i] = bound;
    if (in[i] <= bound) continue;
    mine = max(bound, in[i] - in[i] % 3);
    atomicMax(best, mine);  // pruning: write
  }
  __syncthreads();
  if (ME == 0) flags[blockIdx.x] = best[0];
}

KERNEL(last_block) {
  __shared__ bool is_last;
  atomicAdd(flags + kThreads + ME, in[ME]);  // last_block: write
  __threadfence();
  if (!wrong) __syncthreads();
  if (ME == 0) is_last = atomicAdd(flags, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last) out[ME] = static_cast<volatile int*>(flags)[kThreads + ME];  // last_block: read
}

KERNEL(collected_sum) {
  __shared__ bool is_last;
  atomicAdd(flags + kThreads + ME, in[ME]);  // collected_sum: write
  if (!wrong) __threadfence();
  __syncthreads();
  if (ME == 0) is_last = atomicAdd(flags, 1) == gridDim.x - 1;
  __syncthreads();
  if (is_last) out[ME] = atomicAdd(flags + kThreads + ME, 0);  // collected_sum: read
}

KERNEL(lanes_add) {
  __shared__ int sums[kThreads];
  clear(sums);
  volatile int* sum = sums + ME / 8;
  if (wrong) {
    const int before = *sum;  // lanes_add: read
    *sum = before + in[ME];   // lanes_add: write
  } else {
    atomicAdd(sums + ME / 8, in[ME]);
  }
  __syncthreads();
  out[ME] = sums[ME];
}

// Fences and flags.

KERNEL(fence_for_barrier) {
  __shared__ volatile int words[kThreads];
  clear(words);
  __threadfence_block();
  words[ME] = in[ME];  // fence_for_barrier: write
  __threadfence_block();
  if (!wrong) __syncthreads();
  out[ME] = words[63 - ME];  // fence_for_barrier: read
}

KERNEL(flag_first) {
  volatile int* words = flags;
  if (ME != 0) return;
  if (blockIdx.x == 0) {
    words[wrong ? 0 : 32] = 1;
    __threadfence();
    words[wrong ? 32 : 0] = 1;  // flag_first: write
    return;
  }
  while (words[0] == 0) {
  }
  __threadfence();
  out[0] = words[32];  // flag_first: read
}

KERNEL(relaxed_message) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(flags[0]), data(flags[32]);
  if (ME != 0) return;
  if (blockIdx.x == 0) {
    data.store(in[3], cuda::memory_order_relaxed);  // relaxed_message: write
    if (!wrong) __threadfence();
    flag.store(1, cuda::memory_order_relaxed);
    return;
  }
  while (flag.load(cuda::memory_order_relaxed) == 0) {
  }
  out[0] = data.load(cuda::memory_order_relaxed);  // relaxed_message: read
}

KERNEL(block_waits) {
  volatile int* words = flags;
  if (blockIdx.x == 0) words[ME] = in[ME];  // block_waits: write
  if (blockIdx.x == 0) return;
  int message = words[ME];  // block_waits: read
  if (wrong) {
    out[ME] = __syncthreads_count(message <= 0);
    return;
  }
  while (__syncthreads_or(message <= 0)) message = words[ME];
  out[ME] = message;
}

// The toolkit reuses its scratch word with only a shuffle in between.
KERNEL(collectives) {
  const auto tile = cg::tiled_partition<kThreads>(cg::this_thread_block());
  const int sum = cg::reduce(tile, in[ME], cg::plus<int>());
  const int scan = cg::inclusive_scan(tile, in[ME]);
  out[ME] = sum + scan + cg::reduce(tile, scan, cg::greater<int>());
}

int main(int count, char** arguments) {
  struct Launch {
    void (*kernel)(const int*, int*, int*, bool);
    int blocks;
  };
  const std::map<std::string, Launch> launches{{"asserted", {asserted, 1}},
                                               {"guarded_division", {guarded_division, 1}},
                                               {"counted_blanks", {counted_blanks, 2}},
                                               {"memo", {memo, 1}},
                                               {"threshold", {threshold, 1}},
                                               {"loop_bound", {loop_bound, 1}},
                                               {"early_exit", {early_exit, 1}},
                                               {"search", {search, 1}},
                                               {"histogram", {histogram, 1}},
                                               {"pruning", {pruning, 1}},
                                               {"last_block", {last_block, 3}},
                                               {"collected_sum", {collected_sum, 3}},
                                               {"lanes_add", {lanes_add, 1}},
                                               {"fence_for_barrier", {fence_for_barrier, 1}},
                                               {"flag_first", {flag_first, 2}},
                                               {"relaxed_message", {relaxed_message, 2}},
                                               {"block_waits", {block_waits, 2}},
                                               {"collectives", {collectives, 1}}};
  REQUIRE(count == 3);
  std::vector<int> numbers(1024);
  int* out = upload(numbers);
  int* flags = upload(numbers);
  for (int i = 0; i < 1024; ++i) numbers[i] = i + 1;
  const Launch& launch = launches.at(arguments[1]);
  launch.kernel<<<launch.blocks, kThreads>>>(upload(numbers), out, flags,
                                             std::strcmp(arguments[2], "wrong") == 0);
  download(out, numbers.size());
}
