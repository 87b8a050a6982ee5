#pragma once

#include <cstdint>
#include <vector>

namespace gpusim {

/// Which memory operations go into the log. An empty list lets all through.
struct LogFilter {
  std::vector<std::uint64_t> blocks;  ///< By linear index, x fastest.
  std::vector<unsigned> warps;        ///< Within the block.
  std::vector<int> lines;             ///< In the module.
};

}  // namespace gpusim
