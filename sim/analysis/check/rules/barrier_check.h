// An aligned barrier for the whole block must be the same instruction for every thread.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "sim/analysis/check/findings/findings.h"
#include "sim/core/machine/barrier.h"

namespace gpusim::check {

class BarrierCheck {
 public:
  explicit BarrierCheck(Findings& findings) : findings_(findings) {}

  void arrived(const Warp& warp, const BarrierArrival& arrival);
  void completed(const Block& block, unsigned barrier) { first_arrivals_.erase({&block, barrier}); }

 private:
  struct Arrival {
    const Warp* warp;
    const Op* op;
    LaneMask lanes;
  };

  void compare(const Arrival& one, const Arrival& first, unsigned barrier);

  Findings& findings_;
  boost::unordered_flat_map<std::pair<const Block*, unsigned>, Arrival> first_arrivals_;
};

}  // namespace gpusim::check
