// A block's shared memory goes away with the block, so all other users must be done by then.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/findings/findings.h"

namespace gpusim::check {

/// Checks the exits of one cluster's blocks.
class ExitCheck {
 public:
  /// Notes that a transfer, or another block's thread, uses the shared memory of block `rank`.
  void note(unsigned rank, const Record& record);
  /// Notes a strong read of shared memory, which shows the strong writes before it to be over.
  void note_observer(const Record& read);
  /// Warns of a remote access if nothing shows that block `rank` is running yet.
  void check_started(Findings& findings, const Warp& warp, const WarpOrder& order, unsigned rank,
                     const Record& record);
  void finish(Findings& findings, const Cluster& cluster, const ClusterOrder& order) const;

 private:
  /// One lane's strong write, and the first read of it by each warp and lane.
  struct Flag {
    Record write;
    std::map<std::pair<Actor, unsigned>, Epoch> seen_by;
  };

  std::map<std::tuple<unsigned, Actor, LaneMask>, Record> latest_;
  std::map<std::tuple<std::uint64_t, Actor, LaneMask>, Flag> flags_;  // By address first.
};

}  // namespace gpusim::check
