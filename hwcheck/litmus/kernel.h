// The PTX of a litmus program. Its parameters are the buffers `words`, `seen` and `traffic`, then a
// seed, a mask for everything random, and how much later each thread starts than the one before.
#pragma once

#include <string>

#include "hwcheck/litmus/program.h"

namespace gpusim::hwcheck::litmus {

/// A group is the blocks that one instance needs. It runs this many side by side.
inline constexpr unsigned kInstancesPerGroup = 64;
/// `words` has every instance's x, then every y and z, each in a sector of its own.
inline constexpr unsigned kSectorBytes = 32;
/// `seen` has a byte for each read of each instance.
inline constexpr unsigned kMaxReads = 4;
inline constexpr unsigned kTrafficBytes = 1 << 16;

std::string kernel_text(const Program& program);
unsigned block_size(const Program& program);

}  // namespace gpusim::hwcheck::litmus
