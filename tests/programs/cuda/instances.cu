// One race and one warning, in three instances of a template.
#include "check.h"

template <class T>
__global__ void rotate(T* values, int* done) {
  __shared__ T slots[64];
  slots[threadIdx.x] = values[threadIdx.x];              // The write.
  values[threadIdx.x] = slots[(threadIdx.x + 32) % 64];  // The read.
  *done = 1;
}

template <class T>
void launch() {
  rotate<<<1, 64>>>(upload(small_integers<T>(64, 1)), uninitialized<int>(1));
}

int main() {
  launch<int>();
  launch<float>();
  launch<double>();
  CUDA(cudaDeviceSynchronize());
}
