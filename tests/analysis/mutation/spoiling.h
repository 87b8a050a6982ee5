// Gives a load wrong results on purpose, to see whether anything depends on them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpusim::test {

/// A mask of lanes for each warp of a block.
using Threads = std::map<std::uint64_t, std::uint64_t>;

/// `module`, with the bits of `pattern` flipped in all that the loads on `line` return to
/// `threads`. Registers must have the compilers' names, which tell their sizes.
std::string with_spoiled_load(std::string module, int line, const Threads& threads, int pattern);

}  // namespace gpusim::test
