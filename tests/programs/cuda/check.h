// What the test programs share.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition)                                          \
  do {                                                              \
    if (!(condition)) {                                             \
      std::printf("wrong: %s, at line %d\n", #condition, __LINE__); \
      std::exit(42);                                                \
    }                                                               \
  } while (false)

#define CUDA(call) REQUIRE((call) == 0)

template <class T>
T* uninitialized(size_t count) {
  T* pointer = nullptr;
  CUDA(cudaMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* pointer = uninitialized<T>(values.size());
  CUDA(cudaMemcpy(pointer, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return pointer;
}

template <class T>
std::vector<T> download(const T* pointer, size_t count) {
  std::vector<T> values(count);
  CUDA(cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

/// From -4 to 4, so that sums of products are exact in any order.
template <class T>
std::vector<T> small_integers(size_t count, unsigned seed) {
  std::vector<T> values;
  for (size_t i = 0; i < count; ++i) {
    seed = seed * 1664525 + 1013904223;
    values.push_back(T(static_cast<int>(seed >> 24) % 9 - 4));
  }
  return values;
}

/// `a` is m x k by rows, `b` is k x n by columns, and `d` is m x n by rows.
template <class In, class Out>
void require_product(const std::vector<In>& a, const std::vector<In>& b, const std::vector<Out>& d,
                     int m, int n, int k) {
  const std::vector<float> left(a.begin(), a.end());
  const std::vector<float> right(b.begin(), b.end());
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int i = 0; i < k; ++i) sum += left[row * k + i] * right[column * k + i];
      REQUIRE(static_cast<float>(d[row * n + column]) == sum);
    }
  }
}
