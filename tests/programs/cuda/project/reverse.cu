extern __device__ int bias;
extern __constant__ int weights[2];
static __device__ volatile int offset = 7;
__device__ void stage(int* staged, int value);

template <class T>
__device__ __noinline__ T twice(T value) {
  return value + value;
}

// The first value is twice(twice(63) + 100) + 1000 * 1 + 7, which is 1459.
extern "C" __global__ void reverse(int* values, int waits) {
  __shared__ int staged[64];
  stage(staged, threadIdx.x);  // The call.
  if (waits) __syncthreads();
  const int other = staged[63 - threadIdx.x];  // The read.
  values[threadIdx.x] = twice(other) + bias * weights[threadIdx.x % 2] + offset;
}

#ifndef __CUDACC_RTC__
int first_value(bool waits) {
  int* values = nullptr;
  cudaMallocManaged(&values, 64 * sizeof(int));
  reverse<<<1, 64>>>(values, waits);
  return cudaDeviceSynchronize() == cudaSuccess ? values[0] : -1;
}
#endif
