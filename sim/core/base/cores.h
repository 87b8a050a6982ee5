#pragma once

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace gpusim {

/// `threads`, or for 0 one for each core.
inline unsigned threads_or_cores(unsigned threads) {
  return threads != 0 ? threads : std::max(1U, std::thread::hardware_concurrency());
}

/// Calls `work(i)`, which must not throw, for each i below `count`, on up to `threads` threads.
template <class Work>
void in_parallel(std::size_t count, unsigned threads, Work work) {
  std::atomic<std::size_t> next = 0;
  const auto take_part = [&] {
    for (std::size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min<std::size_t>(threads, count))
      helpers.emplace_back(take_part);
  } catch (const std::system_error&) {
    // The host allows no more, and fewer give the same result.
  }
  take_part();
}

}  // namespace gpusim
