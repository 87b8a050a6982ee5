// Which of the recent accesses each warp is ordered after, and how synchronisation passes that on.
//
// To know too much only hides a weak outcome, while to know too little would give one that PTX
// forbids. So each simplification here adds order: a warp counts as one thread, a barrier passes on
// all that its warps have, and the phases of a barrier are not told apart.
#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/core/machine/observer.h"
#include "sim/core/machine/weak/recent_set.h"

namespace gpusim::weak {

/// Where a warp is. Unlike a Block, it is not used again for a later one.
struct Home {
  std::uint64_t cluster = 0;
  unsigned rank = 0;

  static Home of(const Warp& warp);
  friend bool operator==(const Home&, const Home&) = default;
};

/// A set for each distance between two threads: one block, one cluster, and further.
using ByDistance = std::array<RecentSet, 3>;

/// What a strong write gives those who read it.
struct Release {
  Home home;
  ByDistance known;
};

struct View {
  RecentSet known;
  /// What was released to relaxed reads that steered the warp. The machine code issues nothing
  /// before their branch, so only a load from its own cache can miss these.
  RecentSet heeded;
  ByDistance fenced;    ///< What a relaxed write would release.
  ByDistance observed;  ///< What a fence would acquire.

  View& operator|=(const View& other);
};

class Views : public Observer {
 public:
  View& of(const Warp& warp) { return state_of(warp).views[warp.index_in_cluster()]; }
  Release release(const Warp& warp, Ordering ordering);
  /// A strong read has seen the write that made `release`, or a later one.
  void observe(const Warp& warp, Ordering ordering, bool steers, const Release& release);

  void cluster_started(const Cluster& cluster) override;
  void cluster_finished(const Cluster& cluster) override;
  void warp_exited(const Warp& warp) override;
  void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) override;
  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override;
  void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) override;
  void barrier_completed(const Block& block, unsigned barrier) override;
  void passed_cluster_barrier(const Warp& warp) override;

 private:
  struct BlockState {
    std::map<unsigned, View> barriers;
    View exited;  // A warp that has exited counts as having arrived.
    RecentSet cluster_barrier;
    RecentSet sc_fences;
  };
  struct ClusterState {
    std::vector<View> views;  // By Warp::index_in_cluster().
    std::vector<BlockState> blocks;
    std::map<std::uint64_t, RecentSet> mbarriers;
    View barrier;
    RecentSet sc_fences;
  };

  ClusterState& state_of(const Warp& warp) { return clusters_.at(&warp.cluster()); }
  BlockState& block_of(const Warp& warp);

  std::unordered_map<const Cluster*, ClusterState> clusters_;
  RecentSet sc_fences_;  // What the warps knew at each fence.sc that reaches the device.
};

}  // namespace gpusim::weak
