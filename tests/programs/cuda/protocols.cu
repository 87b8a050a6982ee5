// Locks, barriers and lock-free structures. Each is right as it stands, and wrong when its second
// parameter is true. The program runs the one that it is given the name of, and fails if word kBad
// is set or word kSum is not what it should be.
//
// A comment that names a kernel marks a line that the report on that kernel shows.
#include <cstdio>
#include <cstring>
#include <cuda/atomic>
#include <map>
#include <string>

#include "check.h"

using Atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
constexpr auto kRelaxed = cuda::memory_order_relaxed;
constexpr auto kAcquire = cuda::memory_order_acquire;
constexpr auto kRelease = cuda::memory_order_release;
constexpr auto kBoth = cuda::memory_order_acq_rel;
constexpr int kSum = 32, kBad = 33, kData = 64;

__device__ __forceinline__ void fence(cuda::memory_order order = kBoth) {
  cuda::atomic_thread_fence(order, cuda::thread_scope_device);
}

// Numbers the warps, of which only the first lane stays.
__device__ int player() {
  if (threadIdx.x % 32 != 0) asm volatile("exit;");
  return (blockIdx.x * blockDim.x + threadIdx.x) / 32;
}
__device__ int players() { return gridDim.x * blockDim.x / 32; }

// Each player takes its own lock and its neighbour's.
__global__ void philosophers(int* m, bool wrong) {
  const int left = player(), right = (left + 1) % players();
  Atomic first(m[wrong ? left : min(left, right)]), second(m[wrong ? right : max(left, right)]);
  while (first.exchange(1, kAcquire) != 0) {
  }
  while (second.exchange(1, kAcquire) != 0) __nanosleep(20);  // philosophers
  atomicAdd(&m[kSum], 1);
  second.store(0, kRelease);
  first.store(0, kRelease);
}

__global__ void slow_path(int* m, bool wrong) {
  player();
  Atomic lock(m[0]);
  if (lock.exchange(1, kAcquire) != 0) {
    while (lock.exchange(1, kRelaxed) != 0) {
    }
    if (!wrong) fence();
  }
  m[kSum] += 1;  // slow_path
  lock.store(0, kRelease);
}

__global__ void test_then_set(int* m, bool wrong) {
  player();
  Atomic lock(m[0]);
  do {
    while (lock.load(kAcquire) != 0) {
    }
  } while (lock.exchange(1, kAcquire) != 0 && !wrong);
  m[kSum] += 1;  // test_then_set
  lock.store(0, kRelease);
}

// The counter may be cleared only once everyone has seen it full.
__global__ void early_reset(int* m, bool wrong) {
  const int me = player();
  Atomic arrived(m[0]), left(m[1]);
  arrived.fetch_add(1, kRelease);
  while (arrived.load(kAcquire) < players()) __nanosleep(20);  // early_reset
  if (wrong ? me == 0 : left.fetch_add(1, kBoth) == players() - 1) arrived.store(0, kRelaxed);
  atomicAdd(&m[kSum], 1);
}

// The counter must be cleared before anyone can arrive again.
__global__ void late_reset(int* m, bool wrong) {
  player();
  Atomic arrived(m[0]), phase(m[1]);
  for (int round = 0; round < 2; ++round) {
    if (arrived.fetch_add(1, kBoth) == players() - 1) {
      if (!wrong) arrived.store(0, kRelaxed);
      phase.store(round + 1, kRelease);
      if (wrong) arrived.store(0, kRelaxed);
    }
    while (phase.load(kAcquire) == round) __nanosleep(20);  // late_reset
  }
  atomicAdd(&m[kSum], 1);
}

// A flag that is lowered again at once may never be seen.
__global__ void pulse(int* m, bool wrong) {
  player();
  Atomic arrived(m[0]), open(m[1]);
  if (arrived.fetch_add(1, kBoth) == players() - 1) {
    open.store(1, kRelease);
    if (wrong) open.store(0, kRelease);
  } else {
    while (open.load(kAcquire) == 0) __nanosleep(20);  // pulse
  }
  atomicAdd(&m[kSum], 1);
}

// The count of taken slots does not say that they have been filled.
__global__ void unfilled_slot(int* m, bool wrong) {
  player();
  Atomic taken(m[0]);
  const int slot = taken.fetch_add(1, kBoth);
  m[kData + slot] = 1;  // unfilled_slot
  Atomic(m[2 * kData + slot]).store(1, kRelease);
  const int latest = taken.load(kAcquire) - 1;
  while (!wrong && Atomic(m[2 * kData + latest]).load(kAcquire) == 0) __nanosleep(20);
  atomicAdd(&m[kSum], m[kData + latest]);  // unfilled_slot
}

// The first player to come fills a table, and the others must wait until it is full.
__global__ void run_once(int* m, bool wrong) {
  player();
  Atomic state(m[0]);
  int seen = 0;
  if (state.compare_exchange_strong(seen, 1, kAcquire)) {
    m[kData] = 1;  // run_once
    state.store(2, kRelease);
  } else if (!wrong) {
    while (state.load(kAcquire) != 2) {
    }
  }
  atomicAdd(&m[kSum], m[kData]);  // run_once
}

// A reader must look for a writer after it has signed in, and not only before.
__global__ void readers_and_writer(int* m, bool wrong) {
  Atomic state(m[0]);
  constexpr int kWriter = 1 << 16;
  if (player() == 1) {
    for (int seen = 0; !state.compare_exchange_strong(seen, kWriter, kAcquire);) seen = 0;
    m[kData] = 1;  // readers_and_writer
    state.fetch_sub(kWriter, kRelease);
  } else {
    for (;;) {
      while (state.load(kAcquire) >= kWriter) {
      }
      if (state.fetch_add(1, kAcquire) < kWriter || wrong) break;
      state.fetch_sub(1, kRelaxed);
    }
    m[kData + 1 + player()] = m[kData];  // readers_and_writer
    state.fetch_sub(1, kRelease);
  }
  atomicAdd(&m[kSum], 1);
}

// A stack of free nodes. Without a tag in its head, a node can be handed out twice.
__global__ void free_list(int* m, bool wrong) {
  player();
  Atomic head(m[0]);
  int* const links = m + kData;  // Node i is followed by node i + 1 + links[i].
  const int tag = wrong ? 0 : 256;
  const auto pop = [&] {
    for (int seen = head.load(kAcquire);;) {
      const int node = seen % 256, next = node + 1 + Atomic(links[node]).load(kRelaxed);
      if (head.compare_exchange_strong(seen, seen - node + tag + next, kAcquire)) return node;
    }
  };
  const auto push = [&](int node) {
    for (int seen = head.load(kRelaxed);;) {
      Atomic(links[node]).store(seen % 256 - node - 1, kRelaxed);
      if (head.compare_exchange_strong(seen, seen - seen % 256 + tag + node, kRelease)) return;
    }
  };
  for (int round = 0; round < 8; ++round) {
    const int node = pop();
    m[2 * kData + node] += 1;  // free_list
    push(node);
  }
  atomicAdd(&m[kSum], 1);
}

// These three need a stale value.

__global__ void dekker(int* m, bool wrong) {
  const int me = player();
  Atomic(m[me]).store(1, kRelaxed);
  wrong ? fence() : fence(cuda::memory_order_seq_cst);
  if (Atomic(m[1 - me]).load(kRelaxed) == 0) m[kData] += 1;  // dekker
  atomicAdd(&m[kSum], 1);
}

__global__ void mailbox(int* m, bool wrong) {
  Atomic ready(m[0]), letter(m[1]);
  if (player() == 0) {
    letter.store(42, kRelaxed);
    ready.store(1, kRelease);
  } else {
    while (ready.load(kRelaxed) == 0) {
    }
    if (!wrong) fence();
    if (letter.load(kRelaxed) != 42) m[kBad] = 1;
  }
  atomicAdd(&m[kSum], 1);
}

// The idiom of the toolkit's samples, which has no fence on the reader's side.
__global__ void last_block(int* m, bool wrong) {
  volatile int* parts = m + kData;
  parts[player()] = 1;
  wrong ? __threadfence_block() : __threadfence();
  if (atomicAdd(&m[0], 1) != players() - 1) return;
  for (int i = 0; i < players(); ++i) m[kSum] += parts[i];
}

// Takes the kernel, "right" or "wrong", and the numbers of blocks and of warps in each.
int main(int count, char** arguments) {
  const std::map<std::string, void (*)(int*, bool)> kernels{
      {"philosophers", philosophers},
      {"slow_path", slow_path},
      {"test_then_set", test_then_set},
      {"early_reset", early_reset},
      {"late_reset", late_reset},
      {"pulse", pulse},
      {"unfilled_slot", unfilled_slot},
      {"run_once", run_once},
      {"readers_and_writer", readers_and_writer},
      {"free_list", free_list},
      {"dekker", dekker},
      {"mailbox", mailbox},
      {"last_block", last_block}};
  REQUIRE(count == 5);
  const int blocks = std::stoi(arguments[3]), warps = std::stoi(arguments[4]);
  int* m = upload(std::vector<int>(1 << 14));
  kernels.at(arguments[1])<<<blocks, 32 * warps>>>(m, std::strcmp(arguments[2], "wrong") == 0);
  const std::vector<int> words = download(m, kData);
  const bool is_right = words[kBad] == 0 && words[kSum] == blocks * warps;
  std::puts(is_right ? "right" : "wrong");
  return is_right ? 0 : 7;
}
