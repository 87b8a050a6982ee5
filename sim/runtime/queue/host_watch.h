// Finds the host's own accesses to pinned and managed memory that come before a task is over.
#pragma once

#include "sim/runtime/queue/page_guard.h"
#include "sim/runtime/queue/queue.h"

namespace gpusim {

/// A process may have only one. Its owner's lock guards it too.
class HostWatch {
 public:
  HostWatch(Device& device, Queue& queue, Queue::Owner owner);

  /// Call it before the program starts threads, which may block signals.
  static void prepare();

  /// Call these just after taking the owner's lock, and just before letting go of it.
  static void simulator_starts();
  void simulator_stops();

  /// Call it before mapped memory is freed or handed back.
  static void forget(std::uint64_t address, std::uint64_t bytes);

 private:
  page_guard::Ruling judge(const page_guard::Hit& hit);
  /// The program is about to pass these bytes to the kernel, which would refuse a guarded page.
  void system_call(std::uint64_t address, std::uint64_t bytes, bool writes);
  /// From now on the host may touch guarded bytes unseen, for this reason.
  void lose_sight(const std::string& reason);
  /// Returns whether the access is wrong.
  bool check(std::uint64_t address, std::uint64_t bytes, bool writes, const void* instruction);

  Device& device_;
  Queue& queue_;
  Queue::Owner owner_;
  std::uint64_t seen_lessons_ = 0;
  bool has_guarded_ = false;
  bool has_lost_sight_ = false;
};

}  // namespace gpusim
