// Vector clocks whose entries are warps, and split into lanes only where they must.
//
// An actor numbers the stretches of its life with epochs. If lane 3 of warp 1 releases at epoch 5,
// whoever acquires that gets a clock with known_lanes(1, 5) == 1 << 3, and known_lanes(1, 6) == 0.
// Besides warps, commit-group queues and mbarriers are actors.
#pragma once

#include <cstdint>

#include "sim/analysis/check/order/counted.h"
#include "sim/core/base/lanes.h"

namespace gpusim::check {

using Epoch = std::uint32_t;  ///< From 1.
using Actor = std::uint32_t;  ///< Numbered within its cluster.
using ClusterId = std::uint64_t;

/// A point in an actor's life.
struct Moment {
  Actor actor = 0;
  Epoch epoch = 0;
};

inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// What is known of one cluster's actors.
class LocalClock : public Counted<LocalClock> {
 public:
  LaneMask known_lanes(Actor actor, Epoch epoch) const {
    if (actor >= floor_.size()) return 0;
    return floor_[actor] >= epoch ? kAllLanes : leads_.empty() ? 0 : leading_lanes(actor, epoch);
  }
  void raise(Actor actor, LaneMask lanes, Epoch epoch);
  /// Forgets the actors from `first` up to `end`.
  void forget(Actor first, Actor end);
  bool includes(const LocalClock& other) const;
  void merge(const LocalClock& other);

 private:
  /// All the lanes of an actor that have reached an epoch above its floor.
  struct Lead {
    Actor actor;
    Epoch epoch;
    LaneMask lanes;

    bool precedes(const Lead& other) const {
      return actor != other.actor ? actor < other.actor : epoch > other.epoch;
    }
  };
  using Leads = BlockVector<Lead>;

  LaneMask leading_lanes(Actor actor, Epoch epoch) const;
  void tidy(Leads::iterator first, Leads::iterator last);

  BlockVector<Epoch> floor_;  // By actor, the lowest epoch of any lane.
  Leads leads_;               // By actor, and then with the latest epoch first.
};

/// A null pointer is the empty clock. Only a sole owner changes a clock; see writable().
using LocalClockPtr = boost::intrusive_ptr<const LocalClock>;

LocalClockPtr join_distinct(const LocalClockPtr& a, const LocalClockPtr& b);
/// Returns one of the two whenever it can, so that equal clocks stay the same object.
inline LocalClockPtr join(const LocalClockPtr& a, const LocalClockPtr& b) {
  return !b || a == b ? a : !a ? b : join_distinct(a, b);
}
/// Joins `more` into `clock`, which is not copied if it has no other owner.
void join_into(LocalClockPtr& clock, const LocalClockPtr& more);

inline LaneMask known_lanes(const LocalClockPtr& clock, Moment moment) {
  return clock ? clock->known_lanes(moment.actor, moment.epoch) : 0;
}

/// Lets other host threads own the clock too.
inline LocalClockPtr shared(LocalClockPtr clock) {
  if (clock) clock->share();
  return clock;
}

}  // namespace gpusim::check
