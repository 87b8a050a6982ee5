// The order of tensor memory's allocations. A block's must not grow, and must come before it gives
// up the right to allocate. A pair allocates and frees together, but neither warp is sure to wait
// for the other. So the kernel must order all of these steps itself.
#pragma once

#include <map>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/cluster_order.h"

namespace gpusim::check {

/// Checks one cluster.
class LifetimeCheck {
 public:
  /// For an allocation, a free, or the end of the right to allocate.
  void check(Findings& findings, ClusterOrder& order, const Warp& warp, const Op& op,
             const TensorOperation& operation);

 private:
  struct Step {
    const Warp* warp;
    const Op* op;
    Epoch epoch = 0;
    unsigned columns = 0;

    bool follows(const Step& earlier, ClusterOrder& order) const;
    Site site(std::string label) const {
      return warp->site(*op, first_lanes(warp->width()), std::move(label));
    }
  };

  void check_unordered_allocations(Findings& findings, ClusterOrder& order, const Step& own) const;
  void check_peer_has_allocated(Findings& findings, ClusterOrder& order, const Step& own,
                                unsigned column) const;
  static void check_peer_has_started(Findings& findings, ClusterOrder& order, const Step& own);

  /// By a block's rank and the first column.
  std::map<std::pair<unsigned, unsigned>, Step> allocations_;
};

}  // namespace gpusim::check
