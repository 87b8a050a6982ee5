// Vector clocks whose entries are warps, and split into lanes only where they must.
//
// An actor numbers the stretches of its life with epochs. If lane 3 of warp 1 releases at epoch 5,
// whoever acquires that gets a clock with known_lanes(1, 5) == 1 << 3, and known_lanes(1, 6) == 0.
// Besides warps, commit-group queues and mbarriers are actors.
//
// Clocks are immutable and share their parts, so joining related ones is cheap, and a lock that has
// been through ten thousand blocks costs no more than one that has been through ten.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "sim/core/base/lanes.h"

namespace gpusim::check {

using Epoch = std::uint32_t;  ///< From 1.
using Actor = std::uint32_t;  ///< Numbered within its cluster.
using ClusterId = std::uint64_t;
using LaneEpochs = std::array<Epoch, kMaxLanes>;

/// A point in an actor's life.
struct Moment {
  Actor actor = 0;
  Epoch epoch = 0;
};

inline constexpr LaneMask kAllLanes = ~LaneMask{0};

LaneMask lanes_at_least(const LaneEpochs& epochs, Epoch epoch);

/// What is known of one cluster's actors.
class LocalClock {
 public:
  LaneMask known_lanes(Actor actor, Epoch epoch) const {
    if (actor >= floor_.size()) return 0;
    return floor_[actor] >= epoch ? kAllLanes : split_.empty() ? 0 : known_of_split(actor, epoch);
  }
  void raise(Actor actor, LaneMask lanes, Epoch epoch);
  bool includes(const LocalClock& other) const;
  void merge(const LocalClock& other);

 private:
  LaneMask known_of_split(Actor actor, Epoch epoch) const;
  void lift(Actor actor, const LaneEpochs& epochs);

  std::vector<Epoch> floor_;                             // By actor, the lowest epoch of any lane.
  boost::container::flat_map<Actor, LaneEpochs> split_;  // The actors whose lanes differ.
};

using LocalClockPtr = std::shared_ptr<const LocalClock>;

LocalClockPtr join(const LocalClockPtr& a, const LocalClockPtr& b);

/// The LocalClocks of any number of clusters, in a trie on the digits of the clusters' numbers. A
/// null pointer is the empty clock.
struct GridClock;
using GridClockPtr = std::shared_ptr<const GridClock>;

GridClockPtr join(const GridClockPtr& a, const GridClockPtr& b);
/// Frees this host thread's cache of joins.
void forget_joins();
/// Null if nothing is known of that cluster.
const LocalClockPtr* clock_of(const GridClockPtr& clock, ClusterId cluster);
void each_cluster(const GridClockPtr& clock,
                  const std::function<void(ClusterId, const LocalClockPtr&)>& visit);
GridClockPtr with_clock(const GridClockPtr& clock, ClusterId cluster, const LocalClockPtr& local);

/// What a thread knows. Its own cluster is kept apart, because that is where most news comes from.
struct Clock {
  LocalClockPtr own;
  GridClockPtr others;

  friend bool operator==(const Clock&, const Clock&) = default;

  LaneMask known_lanes(Actor actor, Epoch epoch) const {
    return own ? own->known_lanes(actor, epoch) : 0;
  }
  LaneMask known_lanes(ClusterId other, Actor actor, Epoch epoch) const;

  /// Converts to and from a GridClock, which has no own cluster and so can pass between clusters.
  GridClockPtr exported(ClusterId holder) const;
  static Clock imported(const GridClockPtr& clock, ClusterId holder);
};

Clock join(const Clock& a, const Clock& b);

}  // namespace gpusim::check
