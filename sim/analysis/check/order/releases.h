// What the releases on one flag, lock or mbarrier have published, and to whom.
#pragma once

#include <optional>
#include <unordered_set>
#include <vector>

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

class Releases {
 public:
  void add(const Home& from, Scope scope, const Knowledge& knowledge);
  /// What an acquire at `home` obtains: each release for which both scopes hold both threads.
  Knowledge visible_from(const Home& home, Scope scope) const;
  /// Frees what only clusters that have finished could have acquired.
  void keep_only(const std::unordered_set<ClusterId>& resident);
  /// The narrowest scope of any release. None if relaxed writes alone have left something here.
  std::optional<Scope> narrowest() const { return narrowest_; }

 private:
  struct Nearby {
    Home from;
    bool reaches_cluster;
    Knowledge knowledge;
  };

  std::vector<Nearby> nearby_;
  std::array<GridClockPtr, kPlanes> device_wide_;
  std::optional<Scope> narrowest_;
};

}  // namespace gpusim::check
