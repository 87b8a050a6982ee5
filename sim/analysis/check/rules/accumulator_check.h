// The results of a matrix product must not be used before its group has been waited for.
#pragma once

#include <unordered_map>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/clock.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim::check {

class AccumulatorCheck {
 public:
  explicit AccumulatorCheck(Findings& findings) : findings_(findings) {}

  /// `number` is the product's place in its queue.
  void issued(const InFlight& flight, Epoch number);
  void waited(const Warp& warp, Epoch up_to);
  void executing(const Warp& warp, const Op& op, LaneMask lanes);
  void warp_exited(const Warp& warp) { pending_.erase(&warp); }

 private:
  /// For each warp, its pending wgmma instructions, each with the number of its latest issue.
  std::unordered_map<const Warp*, boost::container::flat_map<const Op*, Epoch>> pending_;
  Findings& findings_;
};

}  // namespace gpusim::check
