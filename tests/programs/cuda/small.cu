// A program that is quick to compile. Its argument picks what it does after one right launch.
#include <cuda_runtime.h>
#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void fill(int* to) { to[threadIdx.x] = threadIdx.x; }

__global__ void reverse(int* values) {
  __shared__ int staged[64];
  staged[threadIdx.x] = values[threadIdx.x];       // The write.
  values[threadIdx.x] = staged[63 - threadIdx.x];  // The read.
}

int* values = nullptr;

void print_last() {
  int last = 0;
  fill<<<1, 64>>>(values);
  const cudaError_t status = cudaMemcpy(&last, values + 63, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%s %d\n", cudaGetErrorName(status), last);
}

long heap_after_launches(int count) {
  for (int i = 0; i < count; ++i) {
    cudaFree(values);
    cudaMalloc(&values, 4096);
    fill<<<1, 64>>>(values);
  }
  return mallinfo2().uordblks + mallinfo2().hblkhd;
}

int main(int argc, char** argv) {
  const auto asked = [&](const char* word) { return argc > 1 && !std::strcmp(argv[1], word); };
  if (asked("at-exit")) std::atexit(print_last);
  cudaMalloc(&values, 256);
  print_last();
  if (asked("race") || asked("race-and-die")) {
    for (int i = 0; i < 3; ++i) reverse<<<1, 64>>>(values);
  }
  if (asked("race-and-die")) std::raise(SIGKILL);
  if (asked("texture")) cudaCreateTextureObject(nullptr, nullptr, nullptr, nullptr);
  if (asked("after-free")) {
    cudaFree(values);
    print_last();
  }
  if (asked("many")) {
    const long early = heap_after_launches(500);
    std::printf("%ld\n", heap_after_launches(10'000) - early);
  }
  return asked("fail") ? 7 : 0;
}
