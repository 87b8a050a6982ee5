// A block's shared memory goes away with the block, so all other users must be done by then.
#pragma once

#include <map>
#include <tuple>
#include <utility>
#include <vector>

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
  void check_started(Findings& findings, const Warp& warp, const ClusterOrder& order, unsigned rank,
                     const Record& record);
  void finish(Findings& findings, const Cluster& cluster, const ClusterOrder& order) const;

 private:
  /// A strong read, with its latest serial number in each epoch.
  struct Reader {
    Record read;
    std::vector<std::pair<Epoch, std::uint64_t>> times;
  };
  /// The warp, lanes and addresses of an access.
  using Key = std::tuple<Actor, LaneMask, std::uint64_t, const Shape*>;

  void check_flags(Findings& findings, const Cluster& cluster, const ClusterOrder& order) const;

  std::map<std::tuple<unsigned, Actor, LaneMask, const Op*>, Record> latest_;
  std::map<Key, Record> flags_;  // The latest strong writes.
  std::map<Key, Reader> readers_;
};

}  // namespace gpusim::check
