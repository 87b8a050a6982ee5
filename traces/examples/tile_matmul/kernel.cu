// C = A * B^T for A of 16 x 64 halves and B of 8 x 64, on one warp and one tensor core.
// The data travels as in any fast matrix product:
//
//   global memory --cp.async--> shared memory --ldmatrix--> registers --mma--> C
//
// kernel.ptx is from: nvcc -arch=sm_80 -lineinfo -ptx kernel.cu   (with its .file path made
// relative)

constexpr int kDepth = 64;
// Eight halves of padding put the eight rows that ldmatrix reads at once into different banks.
constexpr int kPitch = kDepth + 8;

using Half = unsigned short;  // Only the tensor core looks inside.

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Starts copying `rows` rows, 16 bytes for each lane at a time.
__device__ void start_copy(Half (*tile)[kPitch], const Half* matrix, int rows) {
  for (int at = threadIdx.x * 8; at < rows * kDepth; at += 32 * 8) {
    const unsigned to = shared_address(&tile[at / kDepth][at % kDepth]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(matrix + at));
  }
}

extern "C" __global__ void tile_matmul(const Half* a, const Half* b, float* c) {
  __shared__ __align__(16) Half a_tile[16][kPitch];
  __shared__ __align__(16) Half b_tile[8][kPitch];
  const unsigned lane = threadIdx.x;

  start_copy(a_tile, a, 16);
  start_copy(b_tile, b, 8);
  asm volatile("cp.async.wait_all;" ::: "memory");  // This lane's copies have landed...
  __syncwarp();                                     // ...and now everybody's.

  float sum[4] = {};
  for (int k = 0; k < kDepth; k += 16) {
    // Each lane names one row of an 8 x 8 matrix, and receives two halves of every matrix.
    unsigned x[4];
    unsigned y[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(&a_tile[lane % 16][k + lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "r"(shared_address(&b_tile[lane % 8][k + lane / 8 % 2 * 8])));
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  }

  // A lane holds two neighbours in row lane / 4, and the two that lie eight rows below.
  for (int i = 0; i < 4; ++i) c[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = sum[i];
}
