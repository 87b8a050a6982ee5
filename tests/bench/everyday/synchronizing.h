// Jobs whose time goes into synchronising lanes, blocks or launches.
#pragma once

#include <cooperative_groups.h>

#include <numeric>

#include "job.h"

constexpr unsigned kTeam = 8;

// Each team of lanes sums its own values as it goes along them, through shared memory.
__global__ void scan_teams(unsigned* values) {
  __shared__ unsigned sums[kBlock];
  const unsigned rank = threadIdx.x % kTeam;
  const unsigned team = 0xFFU << (threadIdx.x % 32 - rank);
  unsigned sum = values[thread_number()];
  for (unsigned gap = 1; gap < kTeam; gap *= 2) {
    sums[threadIdx.x] = sum;
    __syncwarp(team);
    if (rank >= gap) sum += sums[threadIdx.x - gap];
    __syncwarp(team);
  }
  values[thread_number()] = sum;
}

inline void subwarp_scan() {
  constexpr unsigned kCount = 1 << 21;
  Array<unsigned> values(kCount, scramble);
  compare(
      values, [&] { scan_teams<<<kCount / kBlock, kBlock>>>(values.gpu); },
      [&] {
        for (unsigned i = 0; i < kCount; i += kTeam)
          std::partial_sum(&values[i], &values[i] + kTeam, &values[i]);
      });
}

constexpr unsigned kAccounts = 61;

__global__ void deposit(const unsigned* amounts, unsigned* accounts, unsigned* locks) {
  const unsigned account = scramble(blockIdx.x) % kAccounts;
  if (threadIdx.x == 0) {
    while (atomicCAS(&locks[account], 0, 1) != 0) {
    }
    __threadfence();
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < kPageWords; i += kBlock)
    accounts[account * kPageWords + i] += amounts[blockIdx.x * kPageWords + i];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(&locks[account], 0);
}

inline void locks() {
  constexpr unsigned kDeposits = 4096;
  Array<unsigned> amounts(kDeposits * kPageWords, scramble), accounts(kAccounts * kPageWords);
  Array<unsigned> taken(kAccounts);
  compare(
      accounts, [&] { deposit<<<kDeposits, kBlock>>>(amounts.gpu, accounts.gpu, taken.gpu); },
      [&] {
        for (unsigned block = 0; block < kDeposits; ++block) {
          unsigned* account = &accounts[scramble(block) % kAccounts * kPageWords];
          for (unsigned i = 0; i < kPageWords; ++i) account[i] += amounts[block * kPageWords + i];
        }
      });
}

constexpr unsigned kCells = 1 << 17;
constexpr unsigned kSweeps = 20;

// `rods` has two, which take turns as the source.
__host__ __device__ inline void conduct(float* rods, unsigned sweep, unsigned cell) {
  const float* from = rods + sweep % 2 * kCells;
  rods[(sweep + 1) % 2 * kCells + cell] =
      0.5F * from[cell] + 0.25F * (from[(cell + 1) % kCells] + from[(cell - 1) % kCells]);
}

__global__ void diffuse(float* rods) {
  for (unsigned sweep = 0; sweep < kSweeps; ++sweep) {
    for (unsigned cell = thread_number(); cell < kCells; cell += gridDim.x * kBlock)
      conduct(rods, sweep, cell);
    cooperative_groups::this_grid().sync();
  }
}

inline void grid_barrier() {
  Array<float> rods(2 * kCells, noise);
  void* arguments[] = {&rods.gpu};
  compare(
      rods,
      [&] { check(cudaLaunchCooperativeKernel(diffuse, dim3(128), dim3(kBlock), arguments)); },
      [&] {
        for (unsigned sweep = 0; sweep < kSweeps; ++sweep) {
          for (unsigned cell = 0; cell < kCells; ++cell) conduct(rods.host.data(), sweep, cell);
        }
      },
      1e-5);
}

__global__ void advance(unsigned* states, unsigned step) { states[threadIdx.x] ^= scramble(step); }

/// The benchmark divides its time by the number of launches.
inline void small_launches() {
  constexpr unsigned kLaunches = 10'000;
  Array<unsigned> states(128, scramble);
  compare(
      states,
      [&] {
        for (unsigned step = 0; step < kLaunches; ++step) advance<<<1, 128>>>(states.gpu, step);
      },
      [&] {
        for (unsigned step = 0; step < kLaunches; ++step) {
          for (unsigned& state : states.host) state ^= scramble(step);
        }
      });
}
