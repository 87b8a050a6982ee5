#include "sim/analysis/check/order/warp_order.h"

namespace gpusim::check {

WarpOrder::WarpOrder(Home home, Actor actor, LaneMask lanes, const Kernel& kernel)
    : home_(home),
      actor_(actor),
      lanes_(lanes),
      lockstep_(kernel.hardware.lockstep),
      reads_relaxed_data_(kernel.has_strong_loads),
      views_{View{lanes}} {}

bool WarpOrder::follows_fence(LaneMask lanes) const {
  return synchronised_at_ > 1 && std::any_of(views_.begin(), views_.end(), [&](const View& view) {
           return (view.lanes & lanes) != 0 && view.fenced[0].epoch + 1 == synchronised_at_;
         });
}

void WarpOrder::acquire(LaneMask lanes, const Knowledge& knowledge) {
  update(lanes, [&](View& view) { view.known.add(knowledge); });
}

void WarpOrder::meet(LaneMask lanes) {
  if (views_.size() > 1) {
    Knowledge all;
    for (const View& view : views_) {
      if ((view.lanes & lanes) != 0) all.add(view.known);
    }
    acquire(lanes, all);
  }
  if (last_access_ == epoch_) ++epoch_;
  if (!met_.empty() && met_.back().lanes == lanes) return void(met_.back().epoch = last_access_);
  // An earlier meeting still counts if it had all these lanes and more.
  std::erase_if(met_, [&](const Met& met) {
    return (met.lanes & lanes) != 0 && ((lanes & ~met.lanes) != 0 || met.lanes == lanes);
  });
  met_.push_back({lanes, last_access_});
}

// Adds the accesses of the lanes that `lanes` have met, unless those are `covered` or known.
Knowledge WarpOrder::with_lanes_met(Knowledge known, LaneMask lanes, LaneMask covered) const {
  for (const Met& met : met_) {
    if ((met.lanes & lanes) == 0 || met.epoch == 0 ||
        (met.lanes & ~covered & ~known[kVisible].known_lanes(actor_, met.epoch)) == 0) {
      continue;
    }
    auto accesses = std::make_shared<LocalClock>();
    accesses->raise(actor_, met.lanes | absent_lanes(), met.epoch);
    known = known.with_plane(kInPractice, join(known[kInPractice], Clock{std::move(accesses)}));
  }
  return known;
}

Knowledge WarpOrder::snapshot(const View& view, bool with_accesses) const {
  Knowledge known = view.known.with_events([&](LocalClock& clock) {
    if (with_accesses) clock.raise(actor_, view.lanes | absent_lanes(), epoch_);
    for (const GroupQueue kind : {GroupQueue::kCopy, GroupQueue::kBulk}) {
      if (queue(kind)) queue(kind)->publish(clock, view.lanes, absent_lanes());
    }
  });
  return with_lanes_met(std::move(known), view.lanes, with_accesses ? view.lanes : 0);
}

Knowledge WarpOrder::release(LaneMask lanes) {
  Knowledge all;
  for (const View& view : views_) {
    if ((view.lanes & lanes) != 0) all.add(snapshot({view.lanes & lanes, view.known}, true));
  }
  end_epoch();
  return all;
}

LaneMask WarpOrder::waited_lanes(Actor actor, Epoch epoch) const {
  LaneMask lanes = 0;
  for (const auto& queue : queues_) {
    if (queue) lanes |= queue->waited_lanes(actor, epoch);
  }
  return lanes;
}

void WarpOrder::merge_equal_views() {
  for (std::size_t i = 0; i < views_.size(); ++i) {
    for (std::size_t j = views_.size() - 1; j > i; --j) {
      if (views_[i].known != views_[j].known || views_[i].fenced != views_[j].fenced ||
          views_[i].observed != views_[j].observed) {
        continue;
      }
      views_[i].lanes |= views_[j].lanes;
      views_.erase(views_.begin() + j);
    }
  }
}

}  // namespace gpusim::check
