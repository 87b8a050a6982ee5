// Jobs with regular accesses, whose time goes into arithmetic.
#pragma once

#include <cuda_fp16.h>

#include "job.h"

__global__ void blend(const float* a, const float* b, float* out, float share, unsigned count) {
  const unsigned i = thread_number();
  if (i < count) out[i] = fmaxf(share * a[i] + (1 - share) * b[i], 0);
}

inline void elementwise() {
  constexpr unsigned kCount = 6'000'001;
  Array<float> a(kCount, noise), b(kCount, [](unsigned i) { return noise(~i); }), out(kCount);
  compare(
      out, [&] { blend<<<kCount / kBlock + 1, kBlock>>>(a.gpu, b.gpu, out.gpu, 0.25F, kCount); },
      [&] {
        for (unsigned i = 0; i < kCount; ++i) out[i] = std::max(0.25F * a[i] + 0.75F * b[i], 0.F);
      },
      1e-6);
}

__global__ void gate(const __half2* value, const __half2* gates, __half2* out) {
  const unsigned i = thread_number();
  const float2 g = __half22float2(gates[i]);
  out[i] = __hmul2(value[i], __floats2half2_rn(g.x / (1 + expf(-g.x)), g.y / (1 + expf(-g.y))));
}

inline void half_precision() {
  constexpr unsigned kCount = 1 << 21;
  Array<__half> value(kCount, noise), gates(kCount, [](unsigned i) { return 4 * noise(~i); });
  Array<__half> out(kCount);
  const auto pairs = [](Array<__half>& array) { return reinterpret_cast<__half2*>(array.gpu); };
  // The twin keeps floats, since a CPU would convert in software.
  const std::vector<float> v(value.host.begin(), value.host.end());
  const std::vector<float> g(gates.host.begin(), gates.host.end());
  Array<float> wide(kCount);
  const auto native = [&] {
    for (unsigned i = 0; i < kCount; ++i) wide[i] = v[i] * g[i] / (1 + std::exp(-g[i]));
  };
  native();
  std::copy(wide.host.begin(), wide.host.end(), out.host.begin());
  compare(
      out, [&] { gate<<<kCount / 2 / kBlock, kBlock>>>(pairs(value), pairs(gates), pairs(out)); },
      native, 4e-3);
}

__host__ __device__ inline double swing(double x) {
  double speed = 0;
  for (int step = 0; step < 64; ++step) {
    speed -= 0.01 * x / sqrt(1 + x * x);
    x += 0.01 * speed;
  }
  return x;
}

__global__ void swing_all(double* x) { x[thread_number()] = swing(x[thread_number()]); }

inline void double_precision() {
  constexpr unsigned kCount = 1 << 16;
  Array<double> x(kCount, noise);
  compare(
      x, [&] { swing_all<<<kCount / kBlock, kBlock>>>(x.gpu); },
      [&] {
        for (double& each : x.host) each = swing(each);
      },
      1e-9);
}

constexpr int kImageSide = 2048;
constexpr int kTile = 16;

__host__ __device__ inline int clamped(int at) {
  return at < 0 ? 0 : at < kImageSide ? at : kImageSide - 1;
}

__global__ void blur(const float* image, float* out) {
  __shared__ float tile[kTile + 2][kTile + 2];
  const int left = blockIdx.x * kTile - 1, top = blockIdx.y * kTile - 1;
  for (int y = threadIdx.y; y < kTile + 2; y += kTile) {
    for (int x = threadIdx.x; x < kTile + 2; x += kTile)
      tile[y][x] = image[clamped(top + y) * kImageSide + clamped(left + x)];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 9; ++i) sum += tile[threadIdx.y + i / 3][threadIdx.x + i % 3];
  out[(top + 1 + threadIdx.y) * kImageSide + left + 1 + threadIdx.x] = sum * (1.F / 9);
}

inline void stencil() {
  Array<float> image(kImageSide * kImageSide, noise), out(kImageSide * kImageSide);
  const dim3 grid(kImageSide / kTile, kImageSide / kTile);
  compare(
      out, [&] { blur<<<grid, dim3(kTile, kTile)>>>(image.gpu, out.gpu); },
      [&] {
        for (int y = 0; y < kImageSide; ++y) {
          for (int x = 0; x < kImageSide; ++x) {
            float sum = 0;
            for (int row = y - 1; row <= y + 1; ++row) {
              const float* line = &image[clamped(row) * kImageSide];
              sum += line[clamped(x - 1)] + line[x] + line[clamped(x + 1)];
            }
            out[y * kImageSide + x] = sum * (1.F / 9);
          }
        }
      },
      1e-5);
}

constexpr unsigned kRowLength = 1000;

// A warp for each row.
__global__ void normalize(const float* rows, float* out) {
  const unsigned start = thread_number() / 32 * kRowLength;
  float squares = 0;
  for (unsigned i = threadIdx.x % 32; i < kRowLength; i += 32)
    squares += rows[start + i] * rows[start + i];
  for (int step = 16; step != 0; step /= 2) squares += __shfl_xor_sync(kWholeWarp, squares, step);
  const float scale = rsqrtf(squares / kRowLength);
  for (unsigned i = threadIdx.x % 32; i < kRowLength; i += 32)
    out[start + i] = rows[start + i] * scale;
}

inline void shuffle_reduction() {
  constexpr unsigned kRows = 6144;
  Array<float> rows(kRows * kRowLength, noise), out(kRows * kRowLength);
  compare(
      out, [&] { normalize<<<kRows * 32 / kBlock, kBlock>>>(rows.gpu, out.gpu); },
      [&] {
        for (unsigned start = 0; start < kRows * kRowLength; start += kRowLength) {
          float squares = 0;
          for (unsigned i = start; i < start + kRowLength; ++i) squares += rows[i] * rows[i];
          const float scale = 1 / std::sqrt(squares / kRowLength);
          for (unsigned i = start; i < start + kRowLength; ++i) out[i] = rows[i] * scale;
        }
      },
      1e-4);
}
