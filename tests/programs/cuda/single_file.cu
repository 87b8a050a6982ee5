// The kernel of project/reverse.cu in one file, with calls that are inlined.
__device__ __forceinline__ int element(const int* array, int index) { return array[index]; }
__device__ __forceinline__ int mirrored(const int* array) { return element(array, 63 - threadIdx.x); }

extern "C" __global__ void reverse(int* values, int waits) {
  __shared__ int staged[64];
  staged[threadIdx.x] = 23 * threadIdx.x;  // The write.
  if (waits) __syncthreads();
  const int other = mirrored(staged);  // The read.
  values[threadIdx.x] = other + 10;
}
