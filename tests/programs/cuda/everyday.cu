// Ordinary CUDA: Thrust, cooperative groups, WMMA, a histogram, virtual calls and host threads.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "check.h"

namespace cg = cooperative_groups;

struct IsPositive {
  __host__ __device__ bool operator()(int value) const { return value > 0; }
};
struct Square {
  __host__ __device__ int operator()(int value) const { return value * value; }
};

void thrust_algorithms() {
  std::vector<int> values = small_integers<int>(20'011, 1);
  thrust::device_vector<int> all(values), some(values.size());
  REQUIRE(thrust::transform_reduce(all.begin(), all.end(), Square(), 0, cuda::std::plus<int>()) ==
          std::inner_product(values.begin(), values.end(), values.begin(), 0));
  REQUIRE(thrust::copy_if(all.begin(), all.end(), some.begin(), IsPositive()) - some.begin() ==
          std::count_if(values.begin(), values.end(), IsPositive()));
  thrust::sort(all.begin(), all.end());
  std::sort(values.begin(), values.end());
  REQUIRE(download(all.data().get(), all.size()) == values);
}

__global__ void sum_across_the_grid(const int* in, int* partial, int* total) {
  __shared__ int staged[128];
  const cg::thread_block block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  cg::memcpy_async(block, staged, in + blockIdx.x * 128, sizeof staged);
  cg::wait(block);
  const int sum = cg::reduce(warp, staged[threadIdx.x], cg::plus<int>());
  if (warp.thread_rank() == 0) partial[blockIdx.x * 4 + warp.meta_group_rank()] = sum;
  cg::this_grid().sync();
  if (blockIdx.x == 0 && threadIdx.x < gridDim.x * 4) atomicAdd(total, partial[threadIdx.x]);
}

void grid_sum() {
  const auto values = small_integers<int>(8 * 128, 2);
  int *in = upload(values), *partial = uninitialized<int>(32), *total = upload<int>({0});
  void* arguments[] = {&in, &partial, &total};
  CUDA(cudaLaunchCooperativeKernel(sum_across_the_grid, 8, 128, arguments));
  REQUIRE(download(total, 1)[0] == std::accumulate(values.begin(), values.end(), 0));
}

__global__ void multiply(const half* a, const half* b, float* d) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(d, sum, 16, mem_row_major);
}

void wmma_product() {
  const auto a = small_integers<half>(256, 3), b = small_integers<half>(256, 4);
  float* d = uninitialized<float>(256);
  multiply<<<1, 32>>>(upload(a), upload(b), d);
  require_product(a, b, download(d, 256), 16, 16, 16);
}

struct Curve {
  __device__ virtual double at(double x) const = 0;
};
struct Sine : Curve {
  __device__ double at(double x) const override { return sin(x); }
};
struct Power : Curve {
  __device__ double at(double x) const override { return pow(x, 1.5); }
};

__global__ void sample(double* out) {
  const Sine sine;
  const Power power;
  const Curve* curves[] = {&sine, &power};
  out[threadIdx.x] = curves[threadIdx.x % 2]->at(threadIdx.x * 1e5);
}

void virtual_calls() {
  double* out = uninitialized<double>(64);
  sample<<<1, 64>>>(out);
  const std::vector<double> got = download(out, 64);
  for (int i = 0; i < 64; ++i) {
    const double want = i % 2 == 0 ? std::sin(i * 1e5) : std::pow(i * 1e5, 1.5);
    REQUIRE(std::abs(got[i] - want) <= 1e-14 * std::abs(want));
  }
}

__global__ void histogram(const int* values, int count, int* bins) {
  extern __shared__ int own[];
  if (threadIdx.x < 9) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&own[values[i] + 4], 1);
  }
  __syncthreads();
  if (threadIdx.x < 9) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

void histogram_on_own_stream(unsigned seed) {
  const auto values = small_integers<int>(1000, seed);
  const int* in = upload(values);
  int* bins = uninitialized<int>(9);
  CUDA(cudaDeviceSynchronize());
  for (int repeat = 0; repeat < 20; ++repeat) {
    CUDA(cudaMemsetAsync(bins, 0, 36, cudaStreamPerThread));
    histogram<<<3, 64, 36, cudaStreamPerThread>>>(in, 1000, bins);
    CUDA(cudaStreamSynchronize(cudaStreamPerThread));
    REQUIRE(download(bins, 9)[4] == std::count(values.begin(), values.end(), 0));
  }
}

int main() {
  static const thrust::device_vector<int> freed_at_exit(4);
  thrust_algorithms();
  grid_sum();
  wmma_product();
  virtual_calls();
  std::vector<std::thread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) threads.emplace_back(histogram_on_own_stream, seed);
  for (std::thread& thread : threads) thread.join();
  std::puts("right");
}
