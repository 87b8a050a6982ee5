#pragma once

#include <algorithm>
#include <thread>

namespace gpusim {

/// `threads`, or for 0 one for each core.
inline unsigned threads_or_cores(unsigned threads) {
  return threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace gpusim
