// One warp's commit groups of one queue. They complete in order, so a wait is a clock reading: the
// operations are numbered, and each lane has waited for all up to some number.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/analysis/check/order/clock.h"
#include "sim/core/machine/kernel.h"
#include "sim/core/machine/transfer.h"

namespace gpusim::check {

using LaneEpochs = std::array<Epoch, kMaxLanes>;

class GroupProgress {
 public:
  /// A queue has two actors: one counts the sources read, the other the operations completed.
  GroupProgress(Actor source_read, Actor complete) : stages_{Stage{source_read}, Stage{complete}} {}

  Actor actor(Completion completion) const { return stage(completion).actor; }
  /// Returns the operation's number.
  Epoch issue() { return ++issued_; }
  Epoch issued() const { return issued_; }
  void commit(const Op& op, LaneMask lanes);
  void wait(const Op& op, LaneMask lanes, std::uint32_t allowed_pending, Completion completion);

  /// The lanes that have waited for their own part of operation `number`.
  LaneMask waited_lanes(Actor actor, Epoch number) const;
  Epoch waited_by(unsigned lane) const { return stages_[1].waited[lane]; }
  /// Adds to `clock` what `lanes` have waited for. The `absent` lanes, which the warp lacks, are
  /// raised too, so that the clock need not split.
  void publish(LocalClock& clock, LaneMask lanes, LaneMask absent) const;

  /// For reports: whether one lane has committed one operation, and waited since.
  struct Status {
    const Op* commit = nullptr;  ///< Null if it is in no group yet.
    const Op* wait = nullptr;    ///< The latest wait since the commit, if any.
    std::uint32_t allowed_pending = 0;
    std::uint32_t newer_groups = 0;  ///< The groups committed after it and before that wait.
  };
  Status status(unsigned lane, Epoch number) const;

 private:
  struct Stage {
    Actor actor;
    LaneEpochs waited{};
  };
  struct Step {
    const Op* op;
    LaneMask lanes;
    Epoch issued;
    std::optional<std::uint32_t> allowed_pending;  // A wait has this; a commit does not.
  };

  const Stage& stage(Completion completion) const { return stages_[static_cast<int>(completion)]; }
  void log(const Step& step);

  std::array<Stage, 2> stages_;
  Epoch issued_ = 0;
  LaneMask committers_ = 0;
  std::vector<Step> steps_;  // The recent commits and waits, and the commits still pending.
  std::size_t prune_at_ = 4096;
};

}  // namespace gpusim::check
