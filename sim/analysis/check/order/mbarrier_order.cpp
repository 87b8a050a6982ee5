#include "sim/analysis/check/order/mbarrier_order.h"

#include <algorithm>

namespace gpusim::check {

void MbarrierOrder::init() {
  at_init_ = completed_;
  before_init_ = join(before_init_, recent_[0].executed[kExecuted]);
  open_ = {};
  recent_ = {};
  arrivals_ = {};
}

void MbarrierOrder::update(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  auto& arrivals = arrivals_[0].by_threads;
  const bool again =
      !arrivals.empty() && arrivals.back().warp == warp.actor() && arrivals.back().lanes == lanes;
  (again ? arrivals.back() : arrivals.emplace_back()) = {warp.actor(), warp.epoch(), lanes};
  const Publication publication = strong_write(warp, lanes, ordering);
  publication.add_to(open_.releases, warp.home());
  const Knowledge all = releases(ordering.semantics)
                            ? publication.by_scope[scope_index(ordering.scope)]
                            : warp.release(lanes);
  open_.executed.add(all, kRelaxedPlanes);
}

void MbarrierOrder::signal(const Knowledge& executed) {
  open_.executed.add(executed, kRelaxedPlanes);
  if (!executed[kVisible].empty()) {
    Knowledge visible;
    visible.add(kVisible, executed[kVisible]);
    open_.releases.add(home_, Scope::kBlock, visible);
  }
  arrivals_[0].has_signals = true;
}

void MbarrierOrder::commit(const Home& from, Moment moment, const Knowledge& executed) {
  open_.releases.add(from, Scope::kBlock, executed);
  arrivals_[0].by_threads.push_back({moment.actor, moment.epoch, kAllLanes});
  open_.executed.add(executed, kRelaxedPlanes);
}

void MbarrierOrder::note_late_arrival(Moment moment, const Use& use) {
  if (moment.epoch == 0 || (moment.actor == actor_ && arrivals_[0].has_raised_count)) return;
  std::erase_if(arrivals_[0].late,
                [&](const auto& one) { return one.first.actor == moment.actor; });
  arrivals_[0].late.emplace_back(moment, use);
}

const MbarrierOrder::Use* MbarrierOrder::unfinished_arrival(const WarpOrder& warp,
                                                            const Clock& over) const {
  for (Epoch age = 1; age < arrivals_.size(); ++age) {
    if (warp.reads_relaxed_data() && passed_ + age > completed_) break;
    for (const auto& [moment, use] : arrivals_[age].late) {
      if (known_lanes(over.own, moment) == 0) return &use;
    }
  }
  return nullptr;
}

bool MbarrierOrder::has_told_of(Moment moment, const SignalLog::Knows& knows) const {
  if (before_init_.known_lanes(moment.actor, moment.epoch) != 0) return true;
  // The oldest phase that is kept stands for those before it.
  for (Epoch age = 0; age < recent_.size() && age < completed_ - at_init_; ++age) {
    if (knows({actor_, age + 1 == recent_.size() ? at_init_ + 1 : completed_ - age}))
      return recent_[age].executed[kExecuted].known_lanes(moment.actor, moment.epoch) != 0;
  }
  return false;
}

void MbarrierOrder::advance_to(std::uint64_t phases) {
  if (completed_ - at_init_ == phases) return;
  writable(open_.executed.change(kExecuted).own).raise(actor_, kAllLanes, ++completed_);
  if (arrivals_[0].has_signals)
    open_.releases.add(home_, Scope::kBlock, Knowledge{}.with_event(actor_, kAllLanes, completed_));
  std::shift_right(recent_.begin(), recent_.end(), 1);
  recent_[0] = open_;
  std::shift_right(arrivals_.begin(), arrivals_.end(), 1);
  arrivals_[0] = {};
}

// The lanes that know of the phase before the latest completed one.
LaneMask MbarrierOrder::lanes_in_step(const WarpOrder& warp, LaneMask lanes) const {
  if (completed_ <= at_init_ + 1) return lanes;
  LaneMask in_step = 0;
  for (const View& view : warp.views()) {
    if ((view.lanes & lanes) == 0) continue;
    const bool passed = view.known[kExecuted].known_lanes(actor_, completed_ - 1) != 0;
    in_step |= passed ? view.lanes : lanes_told_by_arrivals(warp, view);
  }
  return in_step & lanes;
}

// The lanes that know, without a wait, that the phase before the latest completed one is complete:
// they are ordered after all of its arrivals, or after one arrival in a later phase.
LaneMask MbarrierOrder::lanes_told_by_arrivals(const WarpOrder& warp, const View& view) const {
  const auto unknown_lanes = [&](const Arrivals::One& one) {
    return one.lanes & ~view.known[kExecuted].known_lanes(one.warp, one.epoch);
  };
  LaneMask arrived = 0;
  for (const Arrivals& phase : std::span(arrivals_).first(2)) {
    for (const Arrivals::One& later : phase.by_threads) {
      if (unknown_lanes(later) != later.lanes) return view.lanes;
      if (later.warp == warp.actor()) arrived |= later.lanes;
    }
  }
  LaneMask told = arrivals_[2].has_signals ? 0 : view.lanes;
  for (const Arrivals::One& one : arrivals_[2].by_threads) {
    const LaneMask unknown = unknown_lanes(one);
    if (unknown != 0) told &= one.warp == warp.actor() && lane_count(unknown) == 1 ? unknown : 0;
  }
  return told | (arrived & view.lanes);
}

void MbarrierOrder::pass(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  passed_ = completed_;
  // A wait names only a parity. A thread that does not know of the phase before this one would have
  // passed just as well two phases ago, had it come earlier; so that is all it may rely on.
  const LaneMask in_step = lanes_in_step(warp, lanes);
  for (const LaneMask group : {in_step, lanes & ~in_step}) {
    if (group == 0) continue;
    const Phase& phase = recent_[group == in_step ? 0 : 2];
    strong_read(warp, group, ordering, phase.releases);
    warp.acquire(group, phase.executed);
  }
}

}  // namespace gpusim::check
