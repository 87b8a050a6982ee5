// The ordering among one resident cluster's threads: barriers, mbarriers, fences and commit groups.
#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/order/counters.h"
#include "sim/analysis/check/order/mbarrier_order.h"
#include "sim/analysis/check/order/signal_log.h"
#include "sim/analysis/check/order/tensor_order.h"
#include "sim/analysis/check/order/warp_order.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"

namespace gpusim::check {

class ClusterOrder {
 public:
  explicit ClusterOrder(const Cluster& cluster);
  ClusterOrder(const ClusterOrder&) = delete;
  ClusterOrder& operator=(const ClusterOrder&) = delete;

  ClusterId id() const { return id_; }
  WarpOrder& of(const Warp& warp) { return warps_[warp.index_in_cluster()]; }
  const WarpOrder& of(Actor warp) const { return warps_[warp]; }
  /// The cluster's events that at least one thread of block `rank` knew to be over when it exited.
  Clock at_exit(unsigned rank) const;

  /// Whether any of `lanes` knows that block `rank` has started.
  bool knows_of_block(const WarpOrder& warp, LaneMask lanes, unsigned rank) const;

  void warp_exited(const Warp& warp);
  void synchronize_lanes(const Warp& warp, LaneMask lanes);
  void arrive(const Warp& warp, const Op& op, const BarrierArrival& arrival);
  /// Returns whether every thread of the block waited at it, with no access left in a wait queue.
  bool complete_barrier(const Block& block, unsigned number);
  void pass_barrier(const Warp& warp, unsigned number);
  void complete_cluster_barrier();
  void pass_cluster_barrier(const Warp& warp);
  void fence(const Warp& warp, LaneMask lanes, const Fence& fence);
  /// Those `lanes` of `write` that `user` may read as the tensor map at `address`.
  LaneMask tensor_map_fenced(const WarpOrder& user, const View& view, std::uint64_t address,
                             ClusterId cluster, Moment write, LaneMask lanes) const;

  MbarrierOrder& mbarrier(std::uint64_t address);
  /// Whether a known phase of an mbarrier in block `rank` has followed this moment. One block's
  /// arrivals reach another in order, though its stores do not.
  bool has_reached(unsigned rank, Moment moment, const SignalLog::Knows& knows) const;

  SignalLog& signals() { return signals_; }
  const SignalLog& signals() const { return signals_; }

  GroupProgress& queue(const Warp& warp, GroupQueue queue);
  /// The warp has just issued a product. If that takes a matrix from registers, the loads that
  /// fed it are over once any warp of the group has waited for it.
  void issued_product(const Warp& warp, const Op& op);
  void wait(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
            std::uint32_t allowed_pending, Completion completion);

  TensorOrder& tensors() { return tensors_; }
  const TensorOrder& tensors() const { return tensors_; }

  /// The kernel must have wait queues.
  Counters& counters(const Warp& warp) { return counters_[warp.index_in_cluster()]; }
  const Counters& counters(Actor warp) const { return counters_[warp]; }

  /// By rank, the serial number of the last record before the whole block last met at a barrier.
  std::vector<std::uint64_t> met_at;
  bool has_system_fence = false;
  /// A bit for each rank whose shared memory another block has loaded from or stored to.
  LaneMask visited_blocks = 0;
  /// For each strong read in the code, the latest flag that it brought to any of the warps.
  boost::container::flat_map<PlaceInCode, WarpOrder::Flag> flags_heard;

 private:
  /// AMD's fences act on caches that a workgroup shares. So past a barrier, one wave's fence serves
  /// the flag that another wave writes or has read.
  struct CacheState {
    Knowledge written_back;
    Knowledge observed;

    void gather(const WarpOrder& wave);
    void hand_to(WarpOrder& wave) const;
  };
  struct Barrier {
    Knowledge arrived;
    Knowledge completed;
    CacheState arrived_in_cache;
    CacheState completed_in_cache;
    BlockVector<Actor> waiters;
    bool whole_block = false;
  };
  struct MapAcquire {
    Moment moment;
    LaneMask lanes;
    Clock released;
  };
  /// What threads knew when they exited. Most blocks end with nobody asking, so it is only
  /// gathered for a barrier or a check that does.
  struct Exits {
    BlockVector<Actor> ungathered;
    Knowledge known;
  };
  struct BlockOrder {
    std::array<Barrier, Block::kBarriers> barriers;
    mutable Exits exited;
    // What fences of .cta scope publish at a relaxed cluster barrier, to this block alone.
    Knowledge cluster_arrived;
    Knowledge cluster_completed;
    std::unordered_map<std::uint64_t, std::vector<MapAcquire>> map_acquires;
  };

  const Knowledge& known_at_exits(const BlockOrder& block) const;
  void acquire_tensor_map(WarpOrder& warp, LaneMask lanes, std::uint64_t address);

  ClusterId id_;
  std::vector<WarpOrder> warps_;  // Their actors are their indices.
  std::vector<Counters> counters_;
  std::vector<BlockOrder> blocks_;
  SignalLog signals_;
  Actor next_actor_;
  TensorOrder tensors_{next_actor_};
  Knowledge cluster_arrived_;
  Knowledge cluster_completed_;
  std::unordered_map<std::uint64_t, MbarrierOrder> mbarriers_;
  // By a warpgroup's actor and a product's number, what was over when its warps issued it.
  std::map<std::pair<Actor, Epoch>, Knowledge> before_products_;
  std::unordered_map<Actor, Actor> matrix_actors_;  // By a warpgroup's first warp.
};

}  // namespace gpusim::check
