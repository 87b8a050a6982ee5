// A block's shared memory goes away with the block, so all other users must be done by then.
#pragma once

#include <map>
#include <tuple>

#include "sim/check/findings.h"
#include "sim/check/record.h"

namespace gpusim::check {

/// For one cluster.
class ExitCheck {
 public:
  /// A transfer, or another block's thread, uses the shared memory of block `rank`.
  void note(unsigned rank, const Record& record) {
    latest_[{rank, record.done.actor, record.lanes}] = record;
  }
  /// Warns of a remote access if nothing shows that block `rank` is running yet.
  void check_started(Findings& findings, const Warp& warp, const WarpOrder& order, unsigned rank,
                     const Record& record);
  void finish(Findings& findings, const Cluster& cluster, const ClusterOrder& order) const;

 private:
  std::map<std::tuple<unsigned, Actor, LaneMask>, Record> latest_;
};

}  // namespace gpusim::check
