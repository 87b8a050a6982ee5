// What a thread knows of the launch's actors. Its own cluster is kept apart, because that is where
// most news comes from and what most questions are about.
#pragma once

#include "sim/analysis/check/order/grid_clock.h"
#include "sim/analysis/check/order/local_clock.h"

namespace gpusim::check {

struct Clock {
  LocalClockPtr own;  ///< It includes whatever `others` knows of the thread's own cluster.
  GridClockPtr others;

  friend bool operator==(const Clock&, const Clock&) = default;
  bool empty() const { return !own && !others; }

  LaneMask known_lanes(Actor actor, Epoch epoch) const {
    return check::known_lanes(own, {actor, epoch});
  }
  /// Once all of `wanted` are found, other lanes may be left out.
  LaneMask known_lanes(ClusterId other, Actor actor, Epoch epoch,
                       LaneMask wanted = kAllLanes) const {
    return check::known_lanes(others, other, {actor, epoch}, wanted);
  }
};

inline Clock join(const Clock& a, const Clock& b) {
  return {join(a.own, b.own), join(a.others, b.others)};
}

}  // namespace gpusim::check
