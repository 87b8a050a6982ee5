// Keeps clusters that run on different threads in one order.
//
// Each cluster has a ticket, and the turn belongs to the lowest ticket that has not been handed in.
// Clusters compute in parallel, but do what depends on their order only during their turn.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "gpusim/finding.h"

namespace gpusim {

class Turns {
 public:
  /// Thrown into the other threads once one cluster has ended the launch.
  struct Cancelled {};

  /// Each thread calls it now and then, whether it works or waits. It may throw Cancelled.
  std::function<void(bool waits)> pulse = [](bool /*waits*/) {};

  void await(std::uint64_t ticket);
  /// The same, for a thread that has nothing left to do, and is no sleeper.
  void await_end(std::uint64_t tickets);
  /// Gives up the turn, now or in advance. `stats` count once the turn has passed the ticket.
  void hand_in(std::uint64_t ticket, const Stats& stats);
  /// Adds to the totals. Only the holder of the turn may call it.
  void count(const Stats& stats);

  /// How many threads sleep until a later turn.
  unsigned sleepers();

  void cancel();
  void throw_if_cancelled() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
  }

  const Stats& stats() const { return stats_; }

 private:
  void sleep_until(std::uint64_t ticket, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable advanced_;
  std::atomic<std::uint64_t> current_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::map<std::uint64_t, Stats> handed_in_;
  std::multiset<std::uint64_t> awaited_;
  Stats stats_;
};

}  // namespace gpusim
