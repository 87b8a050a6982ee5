// For --sms and --sample. The argument picks a mode.
#include <csignal>
#include <cstring>
#include <sys/resource.h>

#include "check.h"

template <class Index>
__global__ void increment(const unsigned char* from, unsigned char* to) {
  const Index at = Index(blockIdx.x) * Index(blockDim.x) + Index(threadIdx.x);
  to[at] = from[at] + 1;  // The access.
}

template <class Index>
void four_gigabytes() {
  constexpr size_t kBytes = size_t{1} << 32;
  unsigned char* from = uninitialized<unsigned char>(kBytes + 64);
  unsigned char* to = uninitialized<unsigned char>(kBytes);
  CUDA(cudaMemset(from, 7, kBytes));
  increment<Index><<<kBytes / 256, 256>>>(from, to);
  REQUIRE(download(to + kBytes - 1, 1)[0] == 8);
  download(to + kBytes / 2, 4096);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  REQUIRE(usage.ru_maxrss < 300 << 10);
}

__global__ void reverse_order(int* places, int* rare) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  places[i] = gridDim.x * blockDim.x - 1 - i;
  if (i == 40) *rare = 3;
}

__global__ void scatter(const int* places, const int* rare, int* to, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[places[i]] = to[count + *rare];
}

void indices() {
  constexpr int kCount = 32 * 500;
  int* places = uninitialized<int>(kCount);
  int* copy = uninitialized<int>(kCount);
  int* rare = uninitialized<int>(1);
  int* to = upload(std::vector<int>(kCount + 4));
  reverse_order<<<kCount / 32, 32>>>(places, rare);
  CUDA(cudaMemcpy(copy, places, kCount * sizeof(int), cudaMemcpyDeviceToDevice));
  scatter<<<1, 64>>>(copy, rare, to, kCount);
  download(places, kCount);
  download(to, kCount);
}

__device__ int divisor;
__global__ void set_divisor() {
  if (blockIdx.x == 5) divisor = 4;
}
__global__ void require_divisor() {
  if (divisor != 4) __trap();
}
__global__ void set_each(char** table) { *table[blockIdx.x] = 1; }
__global__ void set_byte(char* bytes) { bytes[blockIdx.x] = 1; }

void hidden_outputs() {
  set_divisor<<<64, 1>>>();
  require_divisor<<<1, 1>>>();
  std::vector<char*> table(10'000);
  for (char*& each : table) each = uninitialized<char>(1);
  set_each<<<table.size(), 1>>>(upload(table));
  download(table.end()[-2], 1);
  char* bytes = uninitialized<char>(7);
  set_byte<<<7, 1>>>(bytes);
  REQUIRE(download(bytes, 7) == std::vector<char>({1, 0, 0, 0, 0, 0, 1}));
}

__global__ void await_neighbour(int* flags) {
  __shared__ int seen;
  for (bool is_set = blockIdx.x == 0; !is_set;) {
    if (threadIdx.x == 0) seen = atomicAdd(&flags[blockIdx.x - 1], 0);
    __syncthreads();
    is_set = seen != 0;
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicExch(&flags[blockIdx.x], 1);
}

__device__ __noinline__ void count(int* counter) { atomicAdd(counter, 1); }

__global__ void retry(int* words) {
  count(words);
  for (int guess = -1, found = 0; guess != found;) {
    guess = found;
    found = atomicCAS(&words[1], guess, 3 * guess + 1);
  }
}

__global__ void two_arrays(const int* values, int* to) {
  __shared__ int loaded[32], places[32];
  loaded[threadIdx.x] = values[threadIdx.x + 32];
  places[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  to[places[31 - threadIdx.x]] = loaded[31 - threadIdx.x];
}

void beside_a_gap() {
  int* values = uninitialized<int>(32 * 8);
  reverse_order<<<8, 32>>>(values, uninitialized<int>(1));
  two_arrays<<<1, 32>>>(values, uninitialized<int>(32));
}

__global__ void count_multiprocessors(unsigned* count) { asm("mov.u32 %0, %%nsmid;" : "=r"(*count)); }

void size_of_gpu() {
  cudaDeviceProp properties{};
  CUDA(cudaGetDeviceProperties(&properties, 0));
  int grid = 0, block = 0, each = 0;
  CUDA(cudaOccupancyMaxPotentialBlockSize(&grid, &block, count_multiprocessors));
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, count_multiprocessors, block, 0));
  unsigned* count = uninitialized<unsigned>(1);
  count_multiprocessors<<<1, 1>>>(count);
  void* arguments[] = {&count};
  const cudaError_t refusal =
      cudaLaunchCooperativeKernel(count_multiprocessors, dim3(grid + 1), dim3(block), arguments);
  std::printf("%d %d %u %s\n", properties.multiProcessorCount, grid / each, download(count, 1)[0],
              cudaGetErrorName(refusal));
}

void killed() {
  unsigned* count = uninitialized<unsigned>(1);
  for (int i = 0; i < 5; ++i) count_multiprocessors<<<1, 1>>>(count);
  std::raise(SIGKILL);
}

int main(int, char** argv) {
  const auto is = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
  if (is("wide")) four_gigabytes<size_t>();
  if (is("narrow")) four_gigabytes<int>();
  if (is("indices")) indices();
  if (is("hidden")) hidden_outputs();
  if (is("waits")) await_neighbour<<<64, 32>>>(upload(std::vector<int>(64)));
  if (is("retries")) retry<<<64, 1>>>(upload(std::vector<int>(2)));
  if (is("beside")) beside_a_gap();
  if (is("size")) size_of_gpu();
  if (is("killed")) killed();
}
