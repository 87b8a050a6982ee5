// What sm_100a kernels use besides tcgen05: setmaxnreg, 256-bit accesses, fma on pairs of floats, a
// maximum of three, redux.sync on floats, conversion to e2m1, st.bulk and a grid of clusters.
#include <cstdint>
#include <cstdio>

__global__ void __maxnreg__(64) each(float* out) {
  __shared__ alignas(16) float zeroed[128];
  const int t = threadIdx.x;
  asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
  zeroed[t] = 9;
  __syncthreads();
  if (t == 0) {
    asm volatile("st.bulk.weak.shared::cta [%0], 512, 0;" ::"l"(__cvta_generic_to_shared(zeroed))
                 : "memory");
  }
  __syncthreads();

  float v[8], x = t;
  uint32_t codes;
  asm volatile("ld.global.v8.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8];"
               : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3]), "=f"(v[4]), "=f"(v[5]), "=f"(v[6]),
                 "=f"(v[7])
               : "l"(out + 8 * t));
  asm("{ .reg .b64 a, b, c; mov.b64 a, {%2, %3}; mov.b64 b, {%3, %3}; mov.b64 c, {%0, %1};"
      " fma.rn.f32x2 c, a, b, c; mov.b64 {%0, %1}, c; }"
      : "+f"(v[0]), "+f"(v[1])
      : "f"(x), "f"(3.f));
  asm("max.f32 %0, %1, %2, %3;" : "=f"(v[2]) : "f"(x), "f"(70.f), "f"(100 - x));
  asm volatile("redux.sync.max.abs.f32 %0, %1, -1;" : "=f"(v[3]) : "f"(-x));
  asm("{ .reg .b8 r; cvt.rn.satfinite.e2m1x2.f32 r, %1, %2; cvt.u32.u8 %0, r; }"
      : "=r"(codes)
      : "f"(-2.5f), "f"(x));
  v[4] = codes >> 4;
  v[5] = codes & 15;
  v[6] += zeroed[t];
  v[7] += 1;
  asm volatile("st.global.v8.f32 [%8], {%0, %1, %2, %3, %4, %5, %6, %7};" ::"f"(v[0]), "f"(v[1]),
               "f"(v[2]), "f"(v[3]), "f"(v[4]), "f"(v[5]), "f"(v[6]), "f"(v[7]), "l"(out + 8 * t)
               : "memory");
}

__block_size__((64, 1, 1), (2, 1, 1)) __global__ void in_clusters(float* out) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 63) *out = 1000 * gridDim.x + blockDim.x;
}

int main() {
  static float host[128 * 8];
  float* out;
  cudaMalloc(&out, sizeof host);
  cudaMemset(out, 0, sizeof host);
  each<<<1, 128>>>(out);
  if (cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost) != cudaSuccess) return 2;
  int wrong = 0;
  for (int i = 0; i < 128 * 8; ++i) {
    const int t = i / 8, e2m1[] = {0, 2, 4, 5, 6, 6, 7};  // 5 ties to 4, and -2.5 to -2 (code 12).
    const int largest = t < 30 ? 100 - t : t < 70 ? 70 : t;
    const int expected[] = {3 * t, 9, largest, t | 31, 12, e2m1[t < 6 ? t : 6], 0, 1};
    wrong += host[i] != expected[i % 8];
  }
  in_clusters<<<3, 1>>>(out);
  if (cudaMemcpy(host, out, sizeof(float), cudaMemcpyDeviceToHost) != cudaSuccess) return 2;
  wrong += host[0] != 6064;
  printf("%d wrong\n", wrong);
  return wrong != 0;
}
