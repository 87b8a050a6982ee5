// Moving data between memory and rows of registers, in vectors.
//
// Neighbouring lanes mostly touch the same bytes, or consecutive ones. The choice between those is
// made once for the whole warp, because a branch for each vector predicts badly.
#pragma once

#include "sim/core/base/bytes.h"
#include "sim/core/machine/access.h"
#include "sim/isa/ptx/instructions/elements.h"

namespace gpusim::ptx {

inline constexpr std::size_t kGroupLanes = 8;

/// For Access::following or Access::repeating.
constexpr bool holds_in_each_group(LaneMask pattern) {
  return (pattern | 0x0101'0101) == kFullWarp;
}

/// Loads the `T` at `offset` in each lane's `lane_bytes`.
template <class T>
void load_row(const Access& access, unsigned lane_bytes, unsigned offset,
              std::uint32_t* __restrict row) {
  const std::byte* base = access.base.host + offset;
  const auto value = [&](std::size_t lane, std::size_t further = 0) -> std::uint32_t {
    return load_as<T>(base + access.offsets[lane] +
                      further * sizeof(T));  // NOLINT(bugprone-signed-char-misuse)
  };
  const auto by_groups = [&](std::size_t step) {
    for (std::size_t first = 0; first < kWarpSize; first += kGroupLanes) {
      std::array<std::uint32_t, kGroupLanes> group;
      for (std::size_t i = 0; i < kGroupLanes; ++i) group[i] = value(first, i * step);
      for (std::size_t i = 0; i < kGroupLanes; ++i) row[first + i] = group[i];
    }
  };
  if (holds_in_each_group(access.repeating)) return by_groups(0);
  if (lane_bytes == sizeof(T) && holds_in_each_group(access.following)) return by_groups(1);
  if (lane_count(access.lanes) <= static_cast<int>(kGroupLanes)) {
    for (const unsigned lane : EachLane(access.lanes)) row[lane] = value(lane);
    return;
  }
  Row all;
#pragma GCC unroll 32
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) all[lane] = value(lane);
  copy_row(row, all.data(), access.lanes);
}

/// Of lanes with one address, the lowest of the last 128 bytes' worth wins, as on the GPU.
template <class Store>
void each_storing_lane(LaneMask lanes, unsigned lane_bytes, Store store) {
  const unsigned pass_lanes = 128 / std::max(lane_bytes, 4U);
  if (lanes == kFullWarp) {
#pragma GCC unroll 8
    for (unsigned turn = 0; turn < kWarpSize; ++turn) store(turn ^ (pass_lanes - 1));
    return;
  }
  for (unsigned pass = 0; pass < kWarpSize; pass += pass_lanes) {
    for (LaneMask rest = lanes & first_lanes(pass_lanes) << pass; rest != 0;) {
      const unsigned highest = std::bit_width(rest) - 1;
      store(highest);
      rest ^= lane_bit(highest);
    }
  }
}

template <class T>
void store_row(const Access& access, unsigned lane_bytes, unsigned offset,
               const std::uint32_t* row) {
  std::byte* base = access.base.host + offset;
  if (lane_bytes != sizeof(T) || !holds_in_each_group(access.following)) {
    return each_storing_lane(access.lanes, lane_bytes, [&](unsigned lane) {
      store_as(base + access.offsets[lane], static_cast<T>(row[lane]));
    });
  }
  alignas(64) std::array<T, kWarpSize> values;
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) values[lane] = row[lane];
  for (std::size_t first = kWarpSize; first != 0;) {
    first -= kGroupLanes;
    std::memcpy(base + access.offsets[first], &values[first], kGroupLanes * sizeof(T));
  }
}

// The same for 2, 4 or 8 consecutive words in each lane, of which each has a row.
using Rows = std::array<std::uint32_t*, 8>;
using MoveRows = void(const Access& access, unsigned count, const Rows& rows);
extern MoveRows* const kLoadRows;
extern MoveRows* const kStoreRows;

}  // namespace gpusim::ptx
