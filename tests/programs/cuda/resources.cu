// Registers, stack and shared memory. With no argument it prints what resources.txt records of a
// GPU. Of the other modes, those that start with "bad" hang or fault a GPU: do not run them on one.
#include <cuda/atomic>
#include <string>

#include "check.h"

/// Keeps 128 floats alive, so that a kernel takes all the registers that it is allowed.
__device__ __forceinline__ float juggle(int rounds) {
  float kept[128];
#pragma unroll
  for (int i = 0; i < 128; ++i) kept[i] = rounds * i;
#pragma unroll 1
  for (; rounds > 0; --rounds) {
#pragma unroll
    for (int i = 0; i < 128; ++i) kept[i] += kept[(i + 5) % 128];
  }
  float most = 0;
#pragma unroll
  for (int i = 0; i < 128; ++i) most = fmaxf(most, kept[i]);
  return most;
}

template <int kRegisters>
__global__ void __maxnreg__(kRegisters) greedy(int rounds, int* out) {  // The greedy kernel.
  if (rounds > 0) *out = juggle(rounds);
}

__global__ void __maxnreg__(104) meet(int rounds, int* count) {
  if (rounds > 0) *count = juggle(rounds);
  if (threadIdx.x == 0) {
    cuda::atomic_ref<int, cuda::thread_scope_device> arrived(*count);
    ++arrived;
    while (arrived < gridDim.x) {  // The wait for all blocks.
    }
  }
  __syncthreads();
}

__global__ void last_barrier() { asm volatile("bar.sync 15;"); }

__global__ void large_frame(int* at) {
  volatile int table[1000];
  table[*at] = 0;
  *at = table[*at];
}

extern __shared__ int loosely_aligned[];
extern __shared__ __align__(64) int strictly_aligned[];

__global__ void gap(int* out) {
  __shared__ volatile char byte;
  byte = 1;
  *out = __cvta_generic_to_shared(loosely_aligned) - __cvta_generic_to_shared((char*)&byte);
}

__global__ void other_gap(int* out) { *out = __cvta_generic_to_shared(strictly_aligned); }

__device__ __noinline__ int descend(const int* step, int depth) {
  if (depth == 0) return 0;
  const int below = descend(step, depth - *step);  // The recursion.
  return below ^ (below + depth * step[0]);
}

__global__ void recurse(int* step, int depth) { step[1] = descend(step, depth); }

__global__ void allocate(int* at, int bytes) {
  auto* table = static_cast<volatile int*>(alloca(bytes));  // The allocation.
  table[*at] = 0;
  *at = table[*at];
}

template <int kSpare>
__global__ void __launch_bounds__(384, 1) share(int* out) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kSpare));
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");  // The request.
  }
  asm volatile("barrier.sync 1, 384;" ::: "memory");
  if (threadIdx.x == 0) *out = kSpare;
}

template <class Kernel>
void describe(const char* name, Kernel kernel) {
  cudaFuncAttributes found;
  CUDA(cudaFuncGetAttributes(&found, kernel));
  std::printf("%s: %d threads, %zu shared, %d dynamic; blocks:", name, found.maxThreadsPerBlock,
              found.sharedSizeBytes, found.maxDynamicSharedSizeBytes);
  for (const int threads : {1, 32, 65, 96, 160, 256, 288, 416, 512, 544, 640, 672, 896, 1024}) {
    int blocks = -1;
    CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, 0));
    std::printf(" %d", blocks);
  }
  int grid = 0;
  int block = 0;
  CUDA(cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel));
  std::printf("; best %d x %d\n", grid, block);
}

template <class Kernel>
cudaFuncAttributes attributes_of(Kernel kernel) {
  cudaFuncAttributes found;
  CUDA(cudaFuncGetAttributes(&found, kernel));
  return found;
}

void say(const char* what, cudaError_t result) {
  std::printf("%s: %s\n", what, cudaGetErrorName(result));
}

void print_stack_limit(const char* when) {
  size_t bytes = 0;
  CUDA(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
  std::printf("stack limit %s: %zu\n", when, bytes);
}

void answer(int* words, void** arguments) {
  describe("41 registers", greedy<41>);
  describe("72 registers", greedy<72>);
  describe("100 registers", greedy<100>);
  describe("16 barriers", last_barrier);
  describe("a shared byte", gap);
  describe("setmaxnreg", share<24>);
  std::printf("registers: %d %d\n", attributes_of(greedy<100>).numRegs,
              attributes_of(share<24>).numRegs);
  std::printf("local bytes: %zu\n", attributes_of(large_frame).localSizeBytes);
  for (const int threads : {512, 513}) {
    greedy<100><<<1, threads>>>(0, words);
    say(threads == 512 ? "a block that fits" : "a thread more", cudaGetLastError());
  }
  for (const int blocks : {264, 265}) {
    say(blocks == 264 ? "a cooperative grid that fits" : "a block more",
        cudaLaunchCooperativeKernel(greedy<100>, blocks, 256, arguments));
  }
  gap<<<1, 1, 4>>>(words + 1);
  std::printf("dynamic shared memory after a byte: %d\n", download(words, 2)[1]);
  share<24><<<1, 384>>>(words + 1);
  say("registers handed over", cudaDeviceSynchronize());
  print_stack_limit("at first");
  large_frame<<<1, 1>>>(words);
  say("a frame beyond the limit", cudaDeviceSynchronize());
  print_stack_limit("after it");
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 2001));
  print_stack_limit("set to 2001");
  say("a limit of 1 MiB", cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
}

int main(int count, char** words_given) {
  const std::string mode = count > 1 ? words_given[1] : "";
  int* words = upload<int>({0, 0, 1, 0});
  int rounds = 0;
  void* arguments[] = {&rounds, &words};
  if (mode.empty()) answer(words, arguments);

  if (mode == "grid" || mode == "bad-grid") meet<<<mode == "grid" ? 264 : 265, 256>>>(0, words);
  if (mode == "bad-setmaxnreg") share<32><<<1, 384>>>(words);
  if (mode == "recursion" || mode == "alloca") CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 16384));
  if (mode == "shallow-recursion") recurse<<<1, 1>>>(words + 2, 10);
  if (mode == "recursion" || mode == "bad-recursion") recurse<<<1, 1>>>(words + 2, 300);
  if (mode == "alloca" || mode == "bad-alloca") allocate<<<1, 1>>>(words, 4000);

  if (mode == "unread" || mode == "read" || mode == "replaced") greedy<100><<<1, 1024>>>(0, words);
  if (mode == "replaced") {
    REQUIRE(cudaMalloc(&words, std::size_t{1} << 45) == cudaErrorMemoryAllocation);
    REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
  }
  if (mode == "dropped" || mode == "dropped-and-read") {
    cudaLaunchCooperativeKernel(greedy<100>, 265, 256, arguments);
    std::puts("launched");
  }
  if (mode == "read" || mode == "dropped-and-read") REQUIRE(cudaPeekAtLastError() != cudaSuccess);
  if (mode == "tested") {
    REQUIRE(cudaLaunchCooperativeKernel(greedy<100>, 265, 256, arguments) != cudaSuccess);
  }
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 9;
}
