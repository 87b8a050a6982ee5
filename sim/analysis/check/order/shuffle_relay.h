// One lane acquires a flag and tells the others with a shuffle or a vote, as cooperative groups do.
// That hands on what the lane has acquired, and shows that reads are over, but publishes no write.
#pragma once

#include <unordered_map>

#include "sim/analysis/check/order/warp_order.h"
#include "sim/core/machine/warp.h"

namespace gpusim::check {

class ShuffleRelay {
 public:
  /// After an acquiring access or fence.
  void acquired(const Warp& warp, LaneMask lanes);
  /// Whether executing() has anything to do.
  bool concerns(const Warp& warp, const Op& op) const;
  void executing(const Warp& warp, WarpOrder& order, const Op& op, LaneMask lanes) const;
  void warp_exited(const Warp& warp) { acquirers_.erase(&warp); }

 private:
  std::unordered_map<const Warp*, LaneMask> acquirers_;
};

}  // namespace gpusim::check
