// How many blocks a GPU holds at once: the rule of the toolkit's cuda_occupancy.h.
//
// A multiprocessor's 65,536 registers lie in four partitions, and a warp takes its share of one in
// units of 8 for each thread. At 100 registers a warp takes 104 * 32 = 3,328, so a partition holds
// 4 warps. A block can then have 512 threads, and two blocks of 256 fit side by side.
#pragma once

#include <cstdint>

#include "sim/core/machine/kernel.h"

namespace gpusim {

inline constexpr unsigned kRegisterUnit = 8;

struct BlockDemand {
  std::uint64_t threads = 0;
  std::uint64_t dynamic_shared_bytes = 0;
};

/// The largest block whose threads can have `registers` each.
std::uint32_t most_block_threads(const Hardware& gpu, unsigned registers);
/// The inverse: the most registers that each of a block's `threads` can have.
unsigned most_thread_registers(const Hardware& gpu, std::uint64_t threads);
/// Whether a multiprocessor has the registers for one block. True if they are unknown.
bool has_registers_for(const Kernel& kernel, std::uint64_t threads);

/// Registers and barriers count only where they are known.
std::uint64_t blocks_per_multiprocessor(const Kernel& kernel, BlockDemand block);
/// In the whole GPU. A launch without clusters has clusters of one block.
std::uint64_t resident_clusters(const Kernel& kernel, BlockDemand block,
                                std::uint64_t cluster_blocks);
/// Whether `clusters` are at most resident_clusters(). It looks resources up only if it must.
bool holds_at_once(const Kernel& kernel, BlockDemand block, std::uint64_t cluster_blocks,
                   std::uint64_t clusters);

}  // namespace gpusim
