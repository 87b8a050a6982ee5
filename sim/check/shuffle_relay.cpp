#include "sim/check/shuffle_relay.h"

#include <string_view>

namespace gpusim::check {

void ShuffleRelay::acquired(const Warp& warp, LaneMask lanes) {
  if (lanes == warp.live()) return;
  acquirers_[&warp] |= lanes;
  warp.watch();
}

LaneMask ShuffleRelay::tellers(const Warp& warp, const Op& op, LaneMask lanes) const {
  const auto found = acquirers_.find(&warp);
  if (found == acquirers_.end()) return 0;
  const std::string_view mnemonic = warp.kernel().origin_of(op).mnemonic;
  return mnemonic.starts_with("shfl") || mnemonic.starts_with("vote") ? found->second & lanes : 0;
}

void relay(WarpOrder& order, LaneMask tellers, LaneMask lanes) {
  Knowledge news = Knowledge{}.with_event(order.actor(), lanes, order.epoch()).without_visibility();
  order.end_epoch();
  for (const View& view : order.views()) {
    if ((view.lanes & tellers) != 0) news.add(view.known);
  }
  order.acquire(lanes, news);
}

}  // namespace gpusim::check
