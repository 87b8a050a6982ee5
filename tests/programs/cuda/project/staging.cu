// What reverse.cu uses from another file. Each has its own `offset`, and a copy of `twice<int>`.
__device__ int bias = 1000;
__constant__ int weights[2] = {1, 10};
static __device__ volatile int offset = 100;

template <class T>
__device__ __noinline__ T twice(T value) {
  return value + value;
}

__device__ int (*doubler)(int) = twice<int>;

__device__ void stage(int* staged, int value) {
  staged[threadIdx.x] = doubler(value) + offset;  // The write.
}
