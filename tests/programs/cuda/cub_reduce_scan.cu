// CUB's device-wide sum, and its scan with decoupled look-back.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "check.h"

/// CUB's functions are called twice: for the size of their storage, and then with it.
template <class Algorithm>
void with_storage(Algorithm algorithm) {
  size_t bytes = 0;
  CUDA(algorithm(nullptr, bytes));
  CUDA(algorithm(uninitialized<char>(bytes), bytes));
}

int main() {
  const int count = 100'003;
  const auto values = small_integers<int>(count, 1);
  const int* in = upload(values);
  int* out = uninitialized<int>(count);
  std::vector<int> sums(count);
  std::partial_sum(values.begin(), values.end(), sums.begin());

  with_storage([&](void* storage, size_t& bytes) {
    return cub::DeviceReduce::Sum(storage, bytes, in, out, count);
  });
  REQUIRE(download(out, 1)[0] == sums.back());
  with_storage([&](void* storage, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(storage, bytes, in, out, count);
  });
  REQUIRE(download(out, count) == sums);
  std::puts("right");
}
