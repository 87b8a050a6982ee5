// In which order diverged paths should run, so that they meet again as early as they can.
#pragma once

#include <cstdint>
#include <vector>

namespace gpusim {

/// For each basic block, the blocks that it can branch or fall to. Block 0 is the entry.
using FlowGraph = std::vector<std::vector<std::uint32_t>>;

/// The reachable blocks, each after all that lead to it and after the whole of any loop that it
/// leaves. The order in the text will not do: compilers move rare branches behind their join.
std::vector<std::uint32_t> order_blocks(const FlowGraph& successors);

}  // namespace gpusim
