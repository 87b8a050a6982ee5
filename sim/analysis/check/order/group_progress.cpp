#include "sim/analysis/check/order/group_progress.h"

#include <algorithm>

#include "sim/core/base/simd.h"

namespace gpusim::check {
namespace {

inline LaneMask at_least(const LaneEpochs& epochs, Epoch epoch) {
  constexpr unsigned kHalf = kMaxLanes / 2;
  return lanes_where([&](std::size_t lane) { return epochs[lane] >= epoch; }) |
         lanes_where([&](std::size_t lane) { return epochs[kHalf + lane] >= epoch; }) << kHalf;
}

const auto kAtLeast = widest<at_least>();

}  // namespace

void GroupProgress::log(const Step& step) {
  if (steps_.size() == prune_at_) {
    // The newer half stays whole, for reports. Of the rest, a wait can need only pending commits.
    const auto is_over = [&](const Step& old) {
      return old.allowed_pending || (old.lanes & ~kAtLeast(stages_[1].waited, old.issued)) == 0;
    };
    const auto half = steps_.begin() + std::ssize(steps_) / 2;
    steps_.erase(std::remove_if(steps_.begin(), half, is_over), half);
    prune_at_ = std::max(prune_at_, steps_.size() * 3 / 2);
  }
  steps_.push_back(step);
}

void GroupProgress::commit(const Op& op, LaneMask lanes) {
  committers_ |= lanes;
  log({&op, lanes, issued_, std::nullopt});
}

void GroupProgress::wait(const Op& op, LaneMask lanes, std::uint32_t allowed_pending,
                         Completion completion) {
  LaneEpochs skipped{};
  LaneMask searching = lanes & committers_;
  for (auto step = steps_.rbegin(); step != steps_.rend() && searching != 0; ++step) {
    if (step->allowed_pending) continue;
    for (const unsigned lane : EachLane(searching & step->lanes)) {
      if (skipped[lane]++ != allowed_pending) continue;
      searching &= ~lane_bit(lane);
      for (int stage = 0; stage <= static_cast<int>(completion); ++stage) {
        stages_[stage].waited[lane] = std::max(stages_[stage].waited[lane], step->issued);
      }
    }
  }
  // A loop of waits leaves one step.
  if (!steps_.empty() && steps_.back().allowed_pending && (steps_.back().lanes & ~lanes) == 0) {
    steps_.pop_back();
  }
  log({&op, lanes, issued_, allowed_pending});
}

LaneMask GroupProgress::waited_lanes(Actor actor, Epoch number) const {
  for (const Stage& stage : stages_) {
    if (stage.actor == actor) return kAtLeast(stage.waited, number);
  }
  return 0;
}

void GroupProgress::publish(LocalClock& clock, LaneMask lanes, LaneMask absent) const {
  for (const Stage& stage : stages_) {
    for (LaneMask rest = lanes & committers_; rest != 0;) {
      const Epoch number = stage.waited[lowest_lane(rest)];
      const LaneMask alike =
          rest & kAtLeast(stage.waited, number) & ~kAtLeast(stage.waited, number + 1);
      if (number != 0) clock.raise(stage.actor, alike | absent, number);
      rest &= ~alike;
    }
  }
}

GroupProgress::Status GroupProgress::status(unsigned lane, Epoch number) const {
  Status status;
  std::uint32_t newer_groups = 0;
  for (const Step& step : steps_) {
    if (step.issued < number || !has_lane(step.lanes, lane)) continue;
    if (status.commit == nullptr) {
      if (!step.allowed_pending) status.commit = step.op;
    } else if (step.allowed_pending) {
      status = {status.commit, step.op, *step.allowed_pending, newer_groups};
    } else {
      ++newer_groups;
    }
  }
  return status;
}

}  // namespace gpusim::check
