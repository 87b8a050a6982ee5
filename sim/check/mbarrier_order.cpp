#include "sim/check/mbarrier_order.h"

#include <algorithm>

namespace gpusim::check {

void MbarrierOrder::init() {
  at_init_ = completed_;
  open_ = {};
  recent_ = {};
  last_arrival_.clear();
}

void MbarrierOrder::update(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const Publication publication = strong_write(warp, lanes, ordering);
  publication.add_to(open_.releases, warp.home());
  const Knowledge all = releases(ordering.semantics)
                            ? publication.by_scope[scope_index(ordering.scope)]
                            : warp.release(lanes);
  open_.executed.add(all.without_visibility());
  last_arrival_[warp.actor()] = current_phase();
}

void MbarrierOrder::advance_to(std::uint64_t phases) {
  if (completed_ - at_init_ == phases) return;
  open_.executed = open_.executed.with_event(actor_, kAllLanes, ++completed_).without_visibility();
  std::shift_right(recent_.begin(), recent_.end(), 1);
  recent_[0] = open_;
}

void MbarrierOrder::pass(WarpOrder& warp, LaneMask lanes, Ordering ordering) const {
  // A wait names only a parity. A thread that does not know of the phase before this one would have
  // passed just as well two phases ago, had it come earlier; so that is all it may rely on.
  const auto arrival = last_arrival_.find(warp.actor());
  LaneMask in_step = 0;
  if (completed_ <= at_init_ + 1 ||
      (arrival != last_arrival_.end() && arrival->second >= completed_)) {
    in_step = lanes;
  }
  for (const View& view : warp.views()) {
    if (view.known[kExecuted].known_lanes(actor_, completed_ - 1) != 0)
      in_step |= view.lanes & lanes;
  }
  for (const LaneMask group : {in_step, lanes & ~in_step}) {
    if (group == 0) continue;
    const Phase& phase = recent_[group == in_step ? 0 : 2];
    strong_read(warp, group, ordering, phase.releases);
    warp.acquire(group, phase.executed);
  }
}

}  // namespace gpusim::check
