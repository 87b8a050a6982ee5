// One warp's counters of outstanding operations. Each stream numbers its operations, and a wait
// says that all up to some number are over. Until then their results may not be used.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "sim/check/findings.h"
#include "sim/check/warp_order.h"
#include "sim/machine/warp.h"

namespace gpusim::check {

/// Those of the operation's streams that have `property`.
Streams streams_that(const Kernel& kernel, const Op& op, bool Stream::*property);

/// Where a function takes one `stream`, that has one bit set.
class Counters {
 public:
  /// The streams' actors are numbered from `first_actor`.
  Counters(const Kernel& kernel, Actor first_actor);

  /// Checks the operation's registers, and then counts it.
  void executing(Findings& findings, const Warp& warp, const Op& op, LaneMask lanes);
  /// The operation that is being executed accesses memory. Returns when it will be over.
  Moment note_access(Streams stream);
  void wait(WarpOrder& order, const Op& op, Streams streams, std::uint32_t allowed_pending);

  bool is_over(Streams stream, Epoch number) const { return progress_of(stream).over >= number; }
  bool has_unwaited_access() const;
  /// What a wait for everything in `streams` would tell.
  Knowledge all_issued(Streams streams) const;
  /// For reports: the queue around operation `number`, and the wait that it needs.
  std::string explain(Streams stream, Epoch number) const;

 private:
  static constexpr Epoch kRemembered = 64;

  struct Progress {
    Epoch issued = 0;
    Epoch over = 0;
    Epoch last_access = 0;
    std::array<const Op*, kRemembered> recent{};  // By number, modulo their count.
    const Op* wait = nullptr;                     // The latest.
    std::uint32_t allowed_pending = 0;
    Epoch issued_at_wait = 0;
  };
  // The latest operation that writes a register. It may be in two streams.
  struct Writer {
    const Op* op = nullptr;
    std::array<Epoch, 2> numbers{};
  };

  const Progress& progress_of(Streams stream) const { return progress_[lowest_lane(stream)]; }
  void check(Findings& findings, const Warp& warp, const Op& op, const RegisterUse& use);
  std::string describe_queue(const Progress& progress, Epoch number) const;

  const Kernel* kernel_;
  Actor first_actor_;
  std::vector<Progress> progress_;
  std::vector<Writer> writers_;  // By register.
};

}  // namespace gpusim::check
