// Synchronisation through memory: which releases a strong read of each address observes.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

class Flags {
 public:
  /// What a strong access does with the value that it finds.
  enum class Use : std::uint8_t { kNone, kReads, kSteers };

  /// Performs a strong access's release and acquire. `resident` are the clusters that could still
  /// acquire. Returns whether the access released anything to the whole device. With
  /// `may_be_stale`, reads can return older values, so a store leaves the earlier releases in
  /// place.
  bool access(WarpOrder& warp, const Request& request, const Access& access, Use use,
              const std::unordered_set<ClusterId>& resident, bool may_be_stale);

  /// Null if the address carries no release.
  SequencePtr at(std::uint64_t address) const {
    const auto found = flags_.find(address);
    return found != flags_.end() ? found->second : nullptr;
  }

 private:
  void write(const Home& writer, const Publication& publication, bool continues,
             const Access& access, const std::unordered_set<ClusterId>& resident);
  void repeat_releases(const WarpOrder& warp, Scope scope, const Access& access);
  /// With `only_narrower`, it skips the flags whose releases all have the access's scope or more.
  void read(WarpOrder& warp, Ordering ordering, const Access& access, Use use, bool only_narrower);

  std::unordered_map<std::uint64_t, SequencePtr> flags_;  // By address, if it carries a release.
  std::uint64_t sequences_ = 0;
  Scope narrowest_ = Scope::kDevice;  // Of all releases so far.
};

}  // namespace gpusim::check
