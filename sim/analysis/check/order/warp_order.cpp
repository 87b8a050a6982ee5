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
  if (!knowledge.empty()) update(lanes, [&](View& view) { view.known.add(knowledge); });
}

void WarpOrder::catch_up(LaneMask lanes, const Knowledge& knowledge) {
  update(lanes, [&](View& view) { view.known = knowledge; });
}

void WarpOrder::learn(LaneMask lanes, Moment moment) {
  update(lanes, [&](View& view) {
    if ((known_lanes(view.known[kExecuted].own, moment) &
         known_lanes(view.known[kVisible].own, moment)) != kAllLanes) {
      view.known.add_event(moment.actor, kAllLanes, moment.epoch);
    }
  });
}

Knowledge WarpOrder::known_to(LaneMask lanes) const {
  if (views_.size() == 1) return views_[0].known;
  Knowledge::Parts parts;
  for (const View& view : views_) {
    if ((view.lanes & lanes) != 0 && (parts.empty() || *parts.back().knowledge != view.known))
      parts.push_back({&view.known});
  }
  return Knowledge::join_all(parts);
}

void WarpOrder::meet(LaneMask lanes) {
  const auto holds_them = [&](const View& view) { return (lanes & lanes_ & ~view.lanes) == 0; };
  if (views_.size() > 1 && std::none_of(views_.begin(), views_.end(), holds_them))
    catch_up(lanes, known_to(lanes));
  if (last_access_ == epoch_) ++epoch_;
  if (!met_.empty() && met_.back().lanes == lanes) return void(met_.back().epoch = last_access_);
  // An earlier meeting still counts if it had all these lanes and more.
  std::erase_if(met_, [&](const Met& met) {
    return (met.lanes & lanes) != 0 && ((lanes & ~met.lanes) != 0 || met.lanes == lanes);
  });
  met_.push_back({lanes, last_access_});
}

// Adds the accesses of the lanes that `lanes` have met, unless those are `covered` or `known`.
void WarpOrder::add_lanes_met(Knowledge& sum, const Knowledge& known, LaneMask lanes,
                              LaneMask covered) const {
  for (const Met& met : met_) {
    const auto unknown = [&](const Clock& clock) { return ~clock.known_lanes(actor_, met.epoch); };
    if ((met.lanes & lanes) != 0 && met.epoch != 0 && (met.lanes & ~covered) != 0 &&
        (met.lanes & ~covered & unknown(known[kVisible])) != 0 &&
        (met.lanes & unknown(sum[kInPractice])) != 0) {
      writable(sum.change(kInPractice).own).raise(actor_, met.lanes | absent_lanes(), met.epoch);
    }
  }
}

void WarpOrder::add_own_events(LocalClock& clock, LaneMask lanes, bool with_accesses) const {
  if (with_accesses) clock.raise(actor_, lanes | absent_lanes(), epoch_);
  for (const GroupQueue kind : {GroupQueue::kCopy, GroupQueue::kBulk}) {
    if (queue(kind)) queue(kind)->publish(clock, lanes, absent_lanes());
  }
}

Knowledge WarpOrder::snapshot(const View& view, bool with_accesses) const {
  Knowledge known = view.known;
  if (with_accesses || queue(GroupQueue::kCopy) || queue(GroupQueue::kBulk))
    known.add_events([&](LocalClock& clock) { add_own_events(clock, view.lanes, with_accesses); });
  add_lanes_met(known, view.known, view.lanes, with_accesses ? view.lanes : 0);
  return known;
}

void WarpOrder::add_past(Knowledge& sum, LaneMask lanes) const {
  if ((lanes &= lanes_) == 0) return;
  sum.add(known_to(lanes));
  for (const View& view : met_.empty() ? std::span<const View>() : views()) {
    if ((view.lanes & lanes) != 0)
      add_lanes_met(sum, view.known, view.lanes & lanes, view.lanes & lanes);
  }
  sum.add_events([&](LocalClock& clock) { add_own_events(clock, lanes, true); });
}

Knowledge WarpOrder::release(LaneMask lanes) {
  Knowledge all;
  add_past(all, lanes);
  end_epoch();
  return all;
}

void WarpOrder::synchronize(LaneMask lanes) {
  if ((lanes & lanes_) == 0) return end_epoch();
  const auto view = std::find_if(views_.begin(), views_.end(),
                                 [&](const View& one) { return one.lanes == lanes; });
  if (view == views_.end()) return catch_up(lanes, release(lanes));
  // Lanes that have synchronised before mostly own their clocks, which then need no copy.
  add_past(view->known, lanes);
  end_epoch();
}

LaneMask WarpOrder::waited_lanes(Actor actor, Epoch epoch) const {
  LaneMask lanes = 0;
  for (const auto& queue : queues_) {
    if (queue) lanes |= queue->waited_lanes(actor, epoch);
  }
  return lanes;
}

void WarpOrder::merge_equal_views(std::uint64_t changed) {
  bool has_merged = false;
  for (const unsigned index : EachLane(changed)) {
    View& view = views_[index];
    if (view.lanes == 0 || view.known.is_unique()) continue;
    View* first = &view;
    for (View& other : views_) {
      if (other.known != view.known || other.observed.back() != view.observed.back() ||
          &other == &view || other.lanes == 0 || other.observed != view.observed ||
          other.fenced != view.fenced) {
        continue;
      }
      View* second = &other;
      if (second < first) std::swap(first, second);
      first->lanes |= std::exchange(second->lanes, 0);
      has_merged = true;
    }
  }
  if (has_merged) std::erase_if(views_, [](const View& view) { return view.lanes == 0; });
}

}  // namespace gpusim::check
