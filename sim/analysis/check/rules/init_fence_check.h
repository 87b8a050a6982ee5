// An mbarrier's init must be released to the threads that use it. Relaxed synchronisation does that
// only after a fence.mbarrier_init. Hopper needs no such fence, so this only warns; a use that is
// not ordered at all is a race.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/warp_order.h"

namespace gpusim::check {

class InitFenceCheck {
 public:
  explicit InitFenceCheck(Findings& findings) : findings_(findings) {}

  /// Also forgets what an earlier cluster in the same place has left.
  void cluster_started(const Cluster& cluster) { inits_.erase(&cluster); }
  void initialised(const Warp& warp, const WarpOrder& order, const Op& op, LaneMask lanes,
                   std::uint64_t address);
  void fenced(const Warp& warp, const WarpOrder& order, LaneMask lanes);
  void used(const Warp& warp, const WarpOrder& order, const Op& op, LaneMask lanes,
            std::uint64_t address);

 private:
  struct Event {
    Moment moment;
    LaneMask lanes = 0;

    bool is_known(const View& view, Plane plane) const {
      return (view.known[plane].known_lanes(moment.actor, moment.epoch) & lanes) != 0;
    }
  };
  struct Init {
    const Warp* warp = nullptr;
    const Op* op = nullptr;
    Event event;
    std::optional<Event> fence;  ///< The first that has followed it.
  };

  Findings& findings_;
  std::unordered_map<const Cluster*, std::map<std::uint64_t, Init>> inits_;
};

}  // namespace gpusim::check
