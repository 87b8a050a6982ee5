#include "sim/analysis/check/order/shuffle_relay.h"

namespace gpusim::check {

void ShuffleRelay::acquired(const Warp& warp, LaneMask lanes) {
  if (lanes == warp.live()) return;
  acquirers_[&warp] |= lanes;
  warp.watch();
}

bool ShuffleRelay::concerns(const Warp& warp, const Op& op) const {
  return warp.kernel().traits_of(op).exchanges_values && acquirers_.contains(&warp);
}

void ShuffleRelay::executing(const Warp& warp, WarpOrder& order, const Op& op,
                             LaneMask lanes) const {
  // Some lanes may have got there first, and be waiting for these.
  for (const Path& path : warp.paths()) {
    if (path.state == PathState::kMeeting && warp.kernel().ops[path.pc].execute == op.execute)
      lanes |= path.lanes;
  }
  const LaneMask tellers = acquirers_.at(&warp) & lanes;
  if (tellers == 0) return;
  Knowledge news = Knowledge{}.with_event(order.actor(), lanes, order.epoch()).without_visibility();
  order.end_epoch();
  for (const View& view : order.views()) {
    if ((view.lanes & tellers) != 0) news.add(view.known);
  }
  order.acquire(lanes, news);
}

}  // namespace gpusim::check
