// A resident block: its warps, its shared memory and its barriers.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "gpusim/dim3.h"
#include "sim/core/base/aligned_array.h"
#include "sim/core/machine/barrier.h"
#include "sim/core/machine/mbarrier.h"
#include "sim/core/machine/register_pool.h"
#include "sim/core/machine/tensor_memory.h"
#include "sim/core/machine/warp.h"

namespace gpusim {

class Block {
 public:
  static constexpr unsigned kBarriers = 16;
  /// Beyond kBarriers are hidden barriers, which keep each group of four warps in step.
  static constexpr unsigned kAllBarriers = kBarriers + 8;

  Block(Cluster& cluster, unsigned rank);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Makes this the fresh block at `position` in the grid.
  void start(Dim3 position);

  Cluster& cluster() const { return *cluster_; }
  unsigned rank() const { return rank_; }  ///< Within the cluster.
  Dim3 position() const { return position_; }
  std::span<Warp> warps() { return warps_; }
  std::span<const Warp> warps() const { return warps_; }
  unsigned live_warps() const { return live_warps_; }

  /// Indexed by shared address, without the rank.
  std::span<std::byte> shared() { return shared_; }
  std::span<const std::byte> shared() const { return shared_; }
  SharedRange usable_shared();
  BlockBarrier& barrier(unsigned number) {
    used_barriers_ |= 1U << number;
    return barriers_[number];
  }
  const BlockBarrier& barrier(unsigned number) const { return barriers_[number]; }
  /// The initialised mbarriers, by shared address without the rank.
  using Mbarriers = boost::container::flat_map<std::uint32_t, Mbarrier>;
  Mbarriers& mbarriers() { return mbarriers_; }
  const Mbarriers& mbarriers() const { return mbarriers_; }
  RegisterPool& register_pool() { return register_pool_; }
  const RegisterPool& register_pool() const { return register_pool_; }

  TensorMemory& tensor_memory() { return tensor_memory_; }
  const TensorMemory& tensor_memory() const { return tensor_memory_; }

  void warp_exited(const Warp& warp);

 private:
  Cluster* cluster_;
  unsigned rank_;
  AlignedArray<std::byte> shared_;
  Dim3 position_;
  std::vector<Warp> warps_;
  unsigned live_warps_ = 0;
  std::array<BlockBarrier, kAllBarriers> barriers_;
  std::uint32_t used_barriers_ = 0;  // A bit for each that may differ from a fresh one.
  Mbarriers mbarriers_;
  RegisterPool register_pool_;
  TensorMemory tensor_memory_{*this};
};

}  // namespace gpusim
