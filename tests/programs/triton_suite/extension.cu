// A library that a Python program calls with its tensors' addresses.
__global__ void reverse_kernel(float* x, bool waits) {
  __shared__ float staged[64];
  staged[threadIdx.x] = x[threadIdx.x];  // stages
  if (waits) __syncthreads();
  x[threadIdx.x] = staged[63 - threadIdx.x];
}

extern "C" void reverse(float* x, cudaStream_t stream, int waits) {
  reverse_kernel<<<1, 64, 0, stream>>>(x, waits != 0);
}
