// One warp's wait queues (AMD's wait counters). Each queue numbers its operations, and a wait shows
// that all up to some number are over. Until then their results may not be used.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/warp_order.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {

/// The wait queues that count `op` and have `property`.
WaitQueues wait_queues_that(const Kernel& kernel, const Op& op, bool WaitQueue::*property);

/// A parameter named `wait_queue` is a mask with exactly one bit set.
class Counters {
 public:
  /// Each wait queue is an actor. They are numbered from `first_actor`.
  Counters(const Kernel& kernel, Actor first_actor);

  /// Checks the operation's registers, and then counts it.
  void executing(Findings& findings, const Warp& warp, const Op& op, LaneMask lanes);
  /// Notes that the current operation accesses memory. Returns the moment of its completion.
  Moment note_access(WaitQueues wait_queue);
  void wait(WarpOrder& order, const Op& op, WaitQueues wait_queues, std::uint32_t allowed_pending);

  bool is_over(WaitQueues wait_queue, Epoch number) const {
    return progress_of(wait_queue).over >= number;
  }
  bool has_unwaited_access() const;
  /// The knowledge that a wait for everything in `wait_queues` would give.
  Knowledge all_issued(WaitQueues wait_queues) const;
  /// For reports: the queue around operation `number`, and the wait that it needs.
  std::string explain(WaitQueues wait_queue, Epoch number) const;

 private:
  static constexpr Epoch kRemembered = 64;

  struct Progress {
    Epoch issued = 0;
    Epoch over = 0;
    Epoch last_access = 0;
    std::array<const Op*, kRemembered> recent{};  // The latest operations, by number.
    const Op* wait = nullptr;                     // The latest wait.
    std::uint32_t allowed_pending = 0;
    Epoch issued_at_wait = 0;
  };
  // The latest operation that writes a register. It may be in two wait queues.
  struct Writer {
    const Op* op = nullptr;
    std::array<Epoch, 2> numbers{};
  };

  const Progress& progress_of(WaitQueues wait_queue) const {
    return progress_[lowest_lane(wait_queue)];
  }
  void check(Findings& findings, const Warp& warp, const Op& op, const RegisterUse& use);
  std::string describe_queue(const Progress& progress, Epoch number) const;

  const Kernel* kernel_;
  Actor first_actor_;
  std::vector<Progress> progress_;
  std::vector<Writer> writers_;  // By register.
};

}  // namespace gpusim::check
