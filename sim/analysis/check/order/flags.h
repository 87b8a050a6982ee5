// Synchronisation through memory: which releases a strong read of each address observes.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

class Flags {
 public:
  /// Performs a strong access's release and acquire. `resident` are the clusters that could still
  /// acquire, and `observes` is false for a store or a red. Returns whether the access released
  /// anything to the whole device.
  bool access(WarpOrder& warp, const Request& request, const Access& access, bool observes,
              const std::unordered_set<ClusterId>& resident);

 private:
  /// The releases that an address carries. Addresses with the same past writes share one Flag.
  struct Flag {
    Releases releases;
    Home writer;
    Actor writing_warp = 0;
    LaneMask writing_lanes = 0;
    Publication own;  // What the last writer has published. Its later stores publish it again.
  };
  using FlagPtr = std::shared_ptr<const Flag>;

  void write(const Flag& stamp, const Publication& publication, bool continues,
             const Access& access, const std::unordered_set<ClusterId>& resident);
  void read(WarpOrder& warp, Ordering ordering, const Access& access);

  std::unordered_map<std::uint64_t, FlagPtr> flags_;  // By address, if it carries a release.
};

}  // namespace gpusim::check
