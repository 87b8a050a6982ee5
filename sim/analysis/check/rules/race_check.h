// Follows one launch's synchronisation, and checks each access against those that came before.
//
// Synchronisation updates the clocks in the cluster's ClusterOrder. An access becomes a Record,
// stamped with the moment at which it is over, and Shadow::touch() compares that with the history
// of each word. A strong access goes through Flags first, to release and acquire. docs/checker.md
// follows a race from access to report.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/analysis/check/order/flags.h"
#include "sim/analysis/check/program/launch_order.h"
#include "sim/analysis/check/rules/exit_check.h"
#include "sim/analysis/check/rules/lifetime_check.h"
#include "sim/analysis/check/shadow/deferred_reads.h"
#include "sim/analysis/check/shadow/shadow.h"

namespace gpusim::check {

class RaceCheck {
 public:
  /// Whether copies are to be checked in this allocation.
  using Covers = std::function<bool(const Allocation&)>;

  /// `program` is null if the launch is checked alone.
  RaceCheck(const LaunchContext& launch, Findings& findings, OpenRaces& races, LaunchOrder* program,
            Covers covers)
      : findings_(findings),
        races_(races),
        program_(program),
        covers_(std::move(covers)),
        shadow_(races, volume(launch.config.grid) * volume(launch.config.block)) {
    if (program != nullptr) program->share(global_flags_);
  }

  Shadow& shadow() { return shadow_; }

  void cluster_started(const Cluster& cluster);
  void cluster_finished(const Cluster& cluster);
  /// The cluster's clocks, for events that synchronise but access no memory.
  ClusterOrder& order(const Cluster& cluster) { return state_of(cluster).order; }

  void barrier_completed(const Block& block, unsigned barrier);
  /// Good until the next call.
  Footprint footprint_of(const Warp& warp, const Op& op, const Request& request,
                         const Access& access) {
    return shapes_.footprint(op, access.base.address, access.offsets.data(), access.lanes,
                             request.bytes, warp.width());
  }
  void before_store(const Request& request, const Access& access);
  void accessed(const Warp& warp, const Op& op, const Request& request, const Access& access);
  /// Only other tasks can write such memory.
  void read_constant(const Warp& warp, const Op& op, const Allocation& allocation,
                     const Footprint& footprint);
  /// A free writes all of the block.
  void freeing(const Warp& warp, const Op& op, unsigned lane, const Allocation& block);
  void issued(const InFlight& flight);
  void used_tensor_memory(const Warp& warp, const Op& op, const TensorOperation& operation);
  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier);
  /// The launch's latest write to the tensor map at `address`, or null. Good until the next event.
  const Record* latest_write(const Allocation& allocation, std::uint64_t address);

 private:
  /// A transfer whose signal will say when it is complete.
  struct Signalling {
    std::vector<RecordId> records;
    std::vector<std::pair<unsigned, RecordId>> shared_sides;  // With the block whose memory it is.
    Knowledge executed;
  };
  struct ClusterState {
    ClusterState(const Cluster& cluster, bool is_replay);

    ClusterOrder order;
    std::vector<std::vector<History>> shared;  // By rank.
    std::vector<std::vector<History>> tensor;  // By rank, if the kernel allocates any.
    LifetimeCheck lifetimes;
    DeferredReads deferred;
    Flags shared_flags;
    ExitCheck exits;
    std::unordered_map<std::uint64_t, Signalling> signalling;
    bool released_to_device = false;
  };

  ClusterState& state_of(const Cluster& cluster) {
    if (&cluster != latest_cluster_) {
      latest_cluster_ = &cluster;
      latest_state_ = clusters_.at(&cluster).get();
    }
    return *latest_state_;
  }
  /// The histories of the shared memory at `address`. This first records the deferred reads, which
  /// invalidates references to records.
  ShadowRegion shared_region(ClusterState& state, const Warp& warp, std::uint64_t address);
  RecordId new_record(ClusterState& state, const Warp& warp, const Op& op, LaneMask lanes,
                      AccessKind kind);
  RecordId access_record(ClusterState& state, const Warp& warp, const Op& op, AccessKind kind,
                         const Footprint& footprint);
  /// Makes the access last until a wait on `wait_queue` covers it. Does nothing if that is 0.
  static void count_in_wait_queue(ClusterState& state, const Warp& warp, Record& record,
                                  WaitQueues wait_queue);
  void note_shared_user(ClusterState& state, const Warp& warp, std::uint64_t address,
                        const Record& record);

  void check_colliding_lanes(ClusterState& state, const Warp& warp, const Record& store);
  void synchronize(ClusterState& state, const Warp& warp, const Op& op, const Request& request,
                   const Access& access);
  void touch_mbarrier(ClusterState& state, const Warp& warp, const Op& op, LaneMask lanes,
                      std::uint64_t address, Role role, const MbarrierAction* action = nullptr);

  // In race_check_transfers.cpp.
  void touch_side(ClusterState& state, const InFlight& flight, Epoch number, Place Piece::*side);
  /// `pieces` lie in one region on this side, in ascending order.
  void touch_region(ClusterState& state, const InFlight& flight, Epoch number, Place Piece::*side,
                    std::span<const Piece* const> pieces);
  void touch_descriptor(ClusterState& state, const InFlight& flight, Epoch number);
  RecordId transfer_record(ClusterState& state, const InFlight& flight, Epoch number,
                           LaneMask lanes, AccessKind kind);
  void finish_transfer_record(ClusterState& state, const InFlight& flight, RecordId id,
                              std::uint64_t address);
  void signalled(ClusterState& state, const InFlight& flight, MbarrierOrder& barrier);

  // In race_check_tensor.cpp.
  ShadowRegion on_chip_region(ClusterState& state, const Warp& warp, std::uint64_t address);
  RecordId tensor_record(ClusterState& state, const Warp& warp, const Op& op, LaneMask lanes,
                         AccessKind kind, TensorAction action, Moment done);
  void touch_spans(ClusterState& state, const Warp& warp, const Op& op,
                   const TensorOperation& operation, Moment done, AccessKind kind);
  void change_lifetime(ClusterState& state, const Warp& warp, const Op& op,
                       const TensorOperation& operation, Moment done);
  void committed(ClusterState& state, const Warp& warp, const Op& op, const MbarrierAction& action,
                 MbarrierOrder& barrier);

  Findings& findings_;
  ShapeCache shapes_;
  OpenRaces& races_;
  LaunchOrder* program_;
  Covers covers_;
  Shadow shadow_;
  std::shared_ptr<Flags> global_flags_ = std::make_shared<Flags>();
  std::unordered_map<const Cluster*, std::unique_ptr<ClusterState>> clusters_;
  std::unordered_set<ClusterId> resident_;
  const Cluster* latest_cluster_ = nullptr;
  ClusterState* latest_state_ = nullptr;
  std::uint64_t serial_ = 0;
  Overwritten overwritten_;
  std::vector<Run> runs_;
};

}  // namespace gpusim::check
