// What the everyday jobs share. Each does its work twice, on the GPU and as plain scalar C++, and
// the two results must agree.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr unsigned kBlock = 256;
constexpr unsigned kPageWords = 1024;
constexpr unsigned kWholeWarp = ~0U;

inline void require(bool holds, const char* what) {
  if (!holds) std::fprintf(stderr, "%s\n", what), std::exit(42);
}
inline void check(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorName(error)); }

__device__ inline unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x7FEB352DU;
  x = (x ^ x >> 15) * 0x846CA68BU;
  return x ^ x >> 16;
}
/// From -1 to 1.
inline float noise(unsigned i) { return static_cast<float>(scramble(i) >> 8) * 0x1p-23F - 1; }

/// The same values on the host and on the GPU.
template <class T>
struct Array {
  template <class Value>
  Array(size_t count, Value value) : host(count) {
    for (size_t i = 0; i < count; ++i) host[i] = static_cast<T>(value(static_cast<unsigned>(i)));
    check(cudaMalloc(&gpu, count * sizeof(T)));
    check(cudaMemcpy(gpu, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit Array(size_t count) : Array(count, [](unsigned) { return 0; }) {}

  T& operator[](size_t i) { return host[i]; }

  std::vector<T> host;
  T* gpu = nullptr;
};

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Prints the seconds of `launch`, and the best of three of `native`. Both work on `result`.
template <class T, class Launch, class Native>
void compare(Array<T>& result, Launch launch, Native native, double tolerance = 0) {
  const double simulated = seconds_of([&] {
    launch();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
  const std::vector<T> first = result.host;
  double best = INFINITY;
  for (int round = 0; round < 3; ++round) {
    std::copy(first.begin(), first.end(), result.host.begin());
    best = std::min(best, seconds_of(native));
  }
  std::vector<T> got(first.size());
  check(cudaMemcpy(got.data(), result.gpu, got.size() * sizeof(T), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < got.size(); ++i) {
    const double want = static_cast<double>(result[i]);
    require(std::abs(static_cast<double>(got[i]) - want) <= tolerance * (1 + std::abs(want)),
            "the results differ");
  }
  std::printf("%.9f %.9f\n", simulated, best);
}
