#include "sim/core/machine/occupancy.h"

#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/block.h"

namespace gpusim {
namespace {

constexpr unsigned kRegisterPartitions = 4;

/// `registers` is not zero.
std::uint64_t warps_with(const Hardware& gpu, unsigned registers) {
  const std::uint64_t each = round_up(registers, kRegisterUnit) * gpu.warp_size;
  return gpu.multiprocessor_registers / kRegisterPartitions / each * kRegisterPartitions;
}

/// Zero registers or barriers set no limit.
std::uint64_t blocks_with(const Kernel& kernel, BlockDemand block, unsigned registers,
                          unsigned barriers) {
  const Hardware& gpu = kernel.hardware;
  const std::uint64_t warps = round_up(block.threads, gpu.warp_size) / gpu.warp_size;
  const std::uint64_t shared = round_up(
      gpu.reserved_shared_bytes + kernel.static_shared_bytes() + block.dynamic_shared_bytes,
      gpu.shared_unit);
  auto blocks = std::min<std::uint64_t>(gpu.multiprocessor_blocks,
                                        gpu.multiprocessor_threads / gpu.warp_size / warps);
  if (shared != 0) blocks = std::min(blocks, gpu.multiprocessor_shared_bytes() / shared);
  if (registers != 0) blocks = std::min(blocks, warps_with(gpu, registers) / warps);
  if (barriers != 0 && gpu.multiprocessor_barriers != 0) {
    blocks = std::min<std::uint64_t>(blocks, gpu.multiprocessor_barriers / barriers);
  }
  return blocks;
}

std::uint64_t clusters_with(const Hardware& gpu, std::uint64_t blocks_in_each,
                            std::uint64_t cluster_blocks) {
  return blocks_in_each * (gpu.multiprocessors / cluster_blocks);
}

}  // namespace

std::uint32_t most_block_threads(const Hardware& gpu, unsigned registers) {
  if (registers == 0) return gpu.max_block_threads;
  return std::min<std::uint64_t>(gpu.max_block_threads, warps_with(gpu, registers) * gpu.warp_size);
}

unsigned most_thread_registers(const Hardware& gpu, std::uint64_t threads) {
  const std::uint64_t whole =
      round_up(std::max<std::uint64_t>(threads, 1), kRegisterPartitions * gpu.warp_size);
  return gpu.multiprocessor_registers / whole / kRegisterUnit * kRegisterUnit;
}

bool has_registers_for(const Kernel& kernel, std::uint64_t threads) {
  const unsigned most = most_thread_registers(kernel.hardware, threads);
  if (!kernel.lazy_resources || kernel.lazy_resources->register_ceiling() <= most) return true;
  return kernel.resources() == nullptr || kernel.resources()->registers <= most;
}

std::uint64_t blocks_per_multiprocessor(const Kernel& kernel, BlockDemand block) {
  const Resources* known = kernel.resources();
  return known != nullptr ? blocks_with(kernel, block, known->registers, known->barriers)
                          : blocks_with(kernel, block, 0, 0);
}

std::uint64_t resident_clusters(const Kernel& kernel, BlockDemand block,
                                std::uint64_t cluster_blocks) {
  return clusters_with(kernel.hardware, blocks_per_multiprocessor(kernel, block), cluster_blocks);
}

bool holds_at_once(const Kernel& kernel, BlockDemand block, std::uint64_t cluster_blocks,
                   std::uint64_t clusters) {
  // One block of a valid launch always fits.
  const unsigned ceiling = kernel.lazy_resources ? kernel.lazy_resources->register_ceiling() : 0;
  const std::uint64_t fewest =
      std::max<std::uint64_t>(blocks_with(kernel, block, ceiling, Block::kBarriers), 1);
  return clusters <= clusters_with(kernel.hardware, fewest, cluster_blocks) ||
         clusters <= resident_clusters(kernel, block, cluster_blocks);
}

}  // namespace gpusim
