// Runs the port and the real instructions on the same inputs, and counts the results that agree.
//   nvcc -arch=sm_90 -ptx kernel.cu
#include "port.h"

namespace {

constexpr unsigned kAllLanes = 0xFFFFFFFF;
constexpr unsigned kRows = 64;
constexpr unsigned kElements = kRows * 8;

struct Warp {
  __device__ unsigned lane() const { return threadIdx.x; }
  __device__ uint32_t shuffle(uint32_t value, unsigned from_lane) const {
    return __shfl_sync(kAllLanes, value, from_lane);
  }
};

// The text of an asm statement must be a literal.
#define ASM(text) \
  asm volatile(text : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]) : "r"(address) : "memory")
#define ISSUE(opcode, count, operands)                                                     \
  do {                                                                                     \
    if (kTrans) ASM(opcode ".sync.aligned.m8n8." count ".trans.shared.b16 " operands ";"); \
    if (!kTrans) ASM(opcode ".sync.aligned.m8n8." count ".shared.b16 " operands ";");      \
  } while (false)

template <unsigned kCount, bool kTrans>
__device__ void real_ldmatrix(uint32_t address, uint32_t* r) {
  if (kCount == 1) ISSUE("ldmatrix", "x1", "{%0}, [%4]");
  if (kCount == 2) ISSUE("ldmatrix", "x2", "{%0, %1}, [%4]");
  if (kCount == 4) ISSUE("ldmatrix", "x4", "{%0, %1, %2, %3}, [%4]");
}

template <unsigned kCount, bool kTrans>
__device__ void real_stmatrix(uint32_t address, uint32_t* r) {
  if (kCount == 1) ISSUE("stmatrix", "x1", "[%4], {%0}");
  if (kCount == 2) ISSUE("stmatrix", "x2", "[%4], {%0, %1}");
  if (kCount == 4) ISSUE("stmatrix", "x4", "[%4], {%0, %1, %2, %3}");
}

/// One lane's share of a block's random input.
struct Input {
  uint32_t registers[4];
  uint16_t elements[kElements / 32];
  uint32_t row;
};

/// Each form starts from tiles of the same random bits.
struct alignas(16) Tiles {
  uint16_t ported[kElements];
  uint16_t real[kElements];
};

template <unsigned kCount, bool kTrans>
__device__ void compare_form(Input input, Tiles& tiles, unsigned* equal) {
  Warp warp;
  for (unsigned i = 0; i < kElements / 32; ++i) {
    tiles.ported[32 * i + warp.lane()] = tiles.real[32 * i + warp.lane()] = input.elements[i];
  }
  __syncwarp();
  const uint32_t real_tile = __cvta_generic_to_shared(tiles.real);

  const uint32_t any_row = input.row % kRows * 16;
  uint32_t ported[4] = {};
  uint32_t real[4] = {};
  port::ldmatrix<kCount, kTrans>(warp, tiles.ported, any_row, ported);
  real_ldmatrix<kCount, kTrans>(real_tile + any_row, real);
  unsigned loaded = 0;
  for (unsigned i = 0; i < kCount; ++i) loaded += ported[i] == real[i];
  atomicAdd(&equal[0], loaded);
  __syncwarp();

  // An odd step gives every lane a row of its own.
  const uint32_t step = warp.shuffle(input.row, 0) | 1;
  const uint32_t own_row = (warp.shuffle(input.row, 1) + warp.lane() * step) % kRows * 16;
  port::stmatrix<kCount, kTrans>(warp, tiles.ported, own_row, input.registers);
  real_stmatrix<kCount, kTrans>(real_tile + own_row, input.registers);
  __syncwarp();
  unsigned stored = 0;
#pragma unroll 1
  for (unsigned i = warp.lane(); i < kElements; i += 32) stored += tiles.ported[i] == tiles.real[i];
  atomicAdd(&equal[1], stored);
  __syncwarp();
}

}  // namespace

extern "C" __global__ void compare(const Input* inputs, unsigned (*equal)[2]) {
  __shared__ Tiles tiles;
  const Input input = inputs[blockIdx.x * 32 + threadIdx.x];
  compare_form<1, false>(input, tiles, equal[0]);
  compare_form<2, false>(input, tiles, equal[1]);
  compare_form<4, false>(input, tiles, equal[2]);
  compare_form<1, true>(input, tiles, equal[3]);
  compare_form<2, true>(input, tiles, equal[4]);
  compare_form<4, true>(input, tiles, equal[5]);
}
