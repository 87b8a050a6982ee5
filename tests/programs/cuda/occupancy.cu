// Prints a multiprocessor's limits, and holds the occupancy call to the toolkit's own rule.
#include <cuda_occupancy.h>

#include "check.h"

__global__ void idle() {}

int main() {
  cudaDeviceProp gpu;
  CUDA(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%d %d %zu %zu %zu\n", gpu.maxBlocksPerMultiProcessor, gpu.maxThreadsPerMultiProcessor,
              gpu.sharedMemPerMultiprocessor >> 10, gpu.sharedMemPerBlockOptin >> 10,
              gpu.reservedSharedMemPerBlock >> 10);
  cudaFuncAttributes attributes;
  CUDA(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, gpu.sharedMemPerBlockOptin));
  CUDA(cudaFuncGetAttributes(&attributes, idle));
  const cudaOccDeviceProp device(gpu);
  const cudaOccFuncAttributes function(attributes);
  const cudaOccDeviceState state;
  for (const int threads : {32, 96, 1024}) {
    for (size_t bytes = 0; bytes <= gpu.sharedMemPerBlockOptin; bytes += 128) {
      int blocks = 0;
      cudaOccResult rule;
      CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, idle, threads, bytes));
      CUDA(cudaOccMaxActiveBlocksPerMultiprocessor(&rule, &device, &function, &state, threads, bytes));
      REQUIRE(blocks == rule.activeBlocksPerMultiprocessor);
    }
  }
}
