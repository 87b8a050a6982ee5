// Synchronisation through memory: which releases a strong read of each address observes.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

class Flags {
 public:
  /// `resident` are the clusters that could still acquire. `observes` is false for a store or a
  /// red. Returns whether the access released anything to the whole device.
  bool access(WarpOrder& warp, const Request& request, const Access& access, bool observes,
              const std::unordered_set<ClusterId>& resident);

 private:
  /// Shared by all the addresses that have had the same history.
  struct Flag {
    Releases releases;
    Home writer;
    Actor writing_warp = 0;
    LaneMask writing_lanes = 0;
    Publication own;  // What that writer has published, which its stores carry on.
  };
  using FlagPtr = std::shared_ptr<const Flag>;

  void write(const Flag& stamp, const Publication& publication, bool continues,
             const Access& access, const std::unordered_set<ClusterId>& resident);
  void read(WarpOrder& warp, Ordering ordering, const Access& access);

  std::unordered_map<std::uint64_t, FlagPtr> flags_;  // Only those that carry a release.
};

}  // namespace gpusim::check
