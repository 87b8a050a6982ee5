// A pair of blocks allocates and frees tensor memory together, but neither warp is sure to wait for
// the other. So the kernel must order the steps itself.
#pragma once

#include <map>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/order/cluster_order.h"

namespace gpusim::check {

/// Checks one cluster's pairs.
class PairCheck {
 public:
  /// For an allocation or a free that has a partner.
  void check(Findings& findings, ClusterOrder& order, const Warp& warp, const Op& op,
             const TensorOperation& operation);

 private:
  struct Step {
    const Warp* warp;
    const Op* op;
    Epoch epoch;
  };

  /// By a block's rank and the first column.
  std::map<std::pair<unsigned, unsigned>, Step> allocations_;
};

}  // namespace gpusim::check
