// What the releases on one flag, lock or mbarrier have published, and to whom.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "sim/analysis/check/order/knowledge.h"
#include "sim/core/machine/access.h"

namespace gpusim::check {

/// Which block a thread is in: all that scopes care about.
struct Home {
  ClusterId cluster = 0;
  unsigned rank = 0;

  friend bool operator==(const Home&, const Home&) = default;

  /// The narrowest scope that holds both.
  Scope distance_to(const Home& other) const {
    return cluster != other.cluster ? Scope::kDevice
           : rank != other.rank     ? Scope::kCluster
                                    : Scope::kBlock;
  }
};

/// The scopes are block, cluster and device. With one device, system scope is device scope.
inline constexpr unsigned kScopes = 3;
constexpr unsigned scope_index(Scope scope) {
  return static_cast<unsigned>(std::min(scope, Scope::kDevice));
}
using KnowledgeByScope = std::array<Knowledge, kScopes>;

class Releases {
 public:
  /// If one release goes to many flags, the calls pass the same `alone`, at first empty. The flags
  /// that then carry no more than this release share their clocks.
  void add(const Home& from, Scope scope, const Knowledge& knowledge, Knowledge* alone = nullptr);
  /// What an acquire at `home` obtains: each release for which both scopes hold both threads.
  Knowledge visible_from(const Home& home, Scope scope) const;
  /// The same for each scope up to `widest`.
  KnowledgeByScope visible_by_scope(const Home& home, Scope widest) const;
  /// Now and then, frees what only clusters that have finished could have acquired.
  void keep_only(const std::unordered_set<ClusterId>& resident);
  /// The narrowest scope of any release. None if relaxed writes alone have left something here.
  std::optional<Scope> narrowest() const { return narrowest_; }

 private:
  struct Nearby {
    ClusterId cluster;
    unsigned rank;
    bool reaches_cluster;
    Knowledge knowledge;
  };

  void add_device_wide(ClusterId from, const Knowledge& knowledge, Knowledge* alone);
  Knowledge imported(ClusterId holder) const;

  BlockVector<Nearby> nearby_;  // In the order of their clusters.
  Knowledge device_wide_;       // It has no own cluster, and so can pass between clusters.
  std::uint32_t prune_at_ = 1;
  std::optional<Scope> narrowest_;
  bool is_all_device_wide_ = true;
};

/// The releases that an address carries. Addresses with the same past writes share one.
struct ReleaseSequence : Counted<ReleaseSequence> {
  Releases releases;
  std::uint64_t number = 0;  ///< Atomics keep it, so the later of two with one number holds more.
};
using SequencePtr = boost::intrusive_ptr<const ReleaseSequence>;

}  // namespace gpusim::check
