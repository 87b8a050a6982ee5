#pragma once

#include <cstdint>

#include "sim/core/machine/geometry.h"
#include "sim/core/machine/global_memory.h"
#include "sim/core/machine/kernel.h"
#include "sim/core/machine/launch.h"
#include "sim/core/machine/op_marks.h"

namespace gpusim {

class WeakMemory;

/// What all blocks of a launch have in common. It does not change while they run.
struct LaunchContext {
  const GlobalMemory& memory;
  const Kernel& kernel;
  const LaunchConfig& config;
  const ExecutionOptions& options;
  Dim3 cluster;  ///< In blocks; (1, 1, 1) if the launch has no clusters.
  bool explicit_cluster = false;
  std::uint64_t parameter_base = 0;
  std::uint32_t shared_end = 0;  ///< One past a block's last shared address.
  mutable std::vector<OpMarks> op_marks = std::vector<OpMarks>(kernel.ops.size());
  WeakMemory* weak_memory = nullptr;  ///< Null if accesses take effect in the order of execution.
  bool may_pause = false;             ///< Some operations are, or may become, places to pause.
  std::uint64_t chosen = 0;           ///< How many clusters run or are cancelled: all, or a sample.
  std::uint64_t uncancellable = 0;    ///< How many of them, from the first on, are sure to run.

  LaunchContext with_options(const ExecutionOptions& others) const {
    return {memory,     kernel,   config,      others,    cluster, explicit_cluster, parameter_base,
            shared_end, op_marks, weak_memory, may_pause, chosen,  uncancellable};
  }

  Dim3 clusters() const {
    return {config.grid.x / cluster.x, config.grid.y / cluster.y, config.grid.z / cluster.z};
  }
  /// Where in the grid block `rank` of cluster number `index` is.
  Dim3 block_position(std::uint64_t index, unsigned rank) const {
    const Dim3 outer = position_at(index, clusters());
    const Dim3 inner = position_at(rank, cluster);
    return {outer.x * cluster.x + inner.x, outer.y * cluster.y + inner.y,
            outer.z * cluster.z + inner.z};
  }
  unsigned block_warps() const {
    return (volume(config.block) + kernel.hardware.warp_size - 1) / kernel.hardware.warp_size;
  }
};

}  // namespace gpusim
