#include "sim/core/machine/turns.h"

#include <thread>
#include <utility>

namespace gpusim {

void Turns::await(std::uint64_t ticket) {
  // While turns pass quickly, a sleep and a wake-up would hold up all the threads behind this one.
  constexpr int kTriesBeforeSleep = 200;
  std::uint64_t seen = current_;
  for (int tries = 0; tries < kTriesBeforeSleep; ++tries) {
    const std::uint64_t now = current_;
    if (now >= ticket) return;
    if (std::exchange(seen, now) != now) tries = 0;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  const auto entry = awaited_.insert(ticket);
  sleep_until(ticket, lock);
  awaited_.erase(entry);
}

void Turns::await_end(std::uint64_t tickets) {
  std::unique_lock lock(mutex_);
  sleep_until(tickets, lock);
}

void Turns::sleep_until(std::uint64_t ticket, std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::milliseconds kNap(20);
  while (!advanced_.wait_for(lock, kNap, [&] { return current_ >= ticket || cancelled_; })) {
    lock.unlock();
    pulse(true);
    lock.lock();
  }
  throw_if_cancelled();
}

unsigned Turns::sleepers() {
  const std::lock_guard lock(mutex_);
  return std::distance(awaited_.upper_bound(current_), awaited_.end());
}

void Turns::hand_in(std::uint64_t ticket, const Stats& stats) {
  const std::lock_guard lock(mutex_);
  handed_in_.emplace(ticket, stats);
  while (!handed_in_.empty() && handed_in_.begin()->first == current_) {
    count(handed_in_.begin()->second);
    handed_in_.erase(handed_in_.begin());
    ++current_;
  }
  advanced_.notify_all();
}

void Turns::count(const Stats& stats) {
  stats_.warp_instructions += stats.warp_instructions;
  stats_.thread_instructions += stats.thread_instructions;
}

void Turns::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  advanced_.notify_all();
}

}  // namespace gpusim
