// The listener that hands the machine's events to the checks, for one launch.
#pragma once

#include <optional>

#include "sim/analysis/check/rules/barrier_check.h"
#include "sim/analysis/check/rules/init_fence_check.h"
#include "sim/analysis/check/rules/map_fence_check.h"
#include "sim/analysis/check/rules/pointer_check.h"
#include "sim/analysis/check/rules/product_register_check.h"
#include "sim/analysis/check/rules/race_check.h"
#include "sim/analysis/check/rules/view_check.h"
#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {

/// The full pass and the quick pass each derive from it, and say in launch_started() which checks
/// they need.
class AllChecks : public Observer {
 public:
  /// `first_run` is null unless this listens to a replay.
  AllChecks(Findings& findings, Ledger& ledger, const LateWrites* first_run)
      : findings_(findings), ledger_(ledger), open_(findings, first_run) {}

  const OpenRaces& open_races() const { return open_; }

  void cluster_started(const Cluster& cluster) override;
  void cluster_finished(const Cluster& cluster) override;
  void warp_exited(const Warp& warp) override;
  void executing(const Warp& warp, const Op& op, LaneMask lanes) override;
  void exchanging(const Warp& warp, const Meeting& meeting) override;
  void read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes) override;
  void handed_over(const Warp& warp, const Op& op, unsigned lane,
                   const Handover& handover) override;
  void cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) override;
  void before_access(const Warp& warp, const Op& op, const Request& request,
                     const Access& access) override;
  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override;
  void issued(const InFlight& flight) override;
  void committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) override;
  void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
              std::uint32_t allowed_pending, Completion completion) override;
  void counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                    std::uint32_t allowed_pending) override;
  void used_tensor_memory(const Warp& warp, const Op& op,
                          const TensorOperation& operation) override;
  void waited_for_tensor_memory(const Warp& warp, const Op& op, TensorAction action) override;
  void fenced_tensor_memory(const Warp& warp, const Op& op, LaneMask lanes, bool before) override;
  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override;
  void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) override;
  void fenced_registers(const Warp& warp) override;
  void triggered_dependents(const Warp& warp, LaneMask lanes) override;
  void awaited_prerequisites(const Warp& warp, LaneMask lanes) override;
  void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) override;
  void barrier_completed(const Block& block, unsigned barrier) override;
  void passed_barrier(const Warp& warp, unsigned barrier) override;
  void cluster_barrier_completed(const Cluster& cluster) override;
  void passed_cluster_barrier(const Warp& warp) override;
  void lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) override;

 protected:
  ClusterOrder& order(const Warp& warp) { return races_->order(warp.cluster()); }
  /// The part of after_access() that needs no race check. False if that is all of it.
  bool check_place(const Warp& warp, const Op& op, const Request& request, const Access& access);
  /// If not, check_place() does nothing for global or shared memory.
  bool needs_place_check(const Warp& warp, const Op& op) const {
    const Traits& traits = warp.kernel().traits_of(op);
    return traits.array != Traits::kNoVariable || traits.follows_pointer || values_->is_lookup(op);
  }
  void check_races(const Warp& warp, const Op& op, const Request& request, const Access& access);
  /// Whether only other tasks can write what is read. Nothing can write a launch's parameters.
  static bool is_constant(const Warp& warp, const Access& access) {
    return access.allocation != nullptr && access.allocation->read_only &&
           access.allocation->address != warp.cluster().launch().parameter_base;
  }
  /// Calls `visit(allocation, address, bytes)` for what a copy touches of global memory on one
  /// side.
  template <class Visit>
  static void each_global_piece(const InFlight& flight, Place Piece::*side, Visit visit) {
    const GlobalMemory& memory = flight.warp->cluster().launch().memory;
    const Allocation* allocation = nullptr;
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    for (const Piece& piece : flight.transfer.pieces) {
      const Place& place = piece.*side;
      if (place.host == nullptr || in_window(place.address, kSharedWindow)) continue;
      if (allocation == nullptr || place.address != end || end == allocation->end()) {
        if (allocation != nullptr) visit(*allocation, first, end - first);
        allocation = memory.find(place.address);
        first = place.address;
      }
      end = place.address + piece.bytes;
    }
    if (allocation != nullptr) visit(*allocation, first, end - first);
  }
  void meet(const Warp& warp, LaneMask lanes) {
    if (races_ && !warp.kernel().hardware.lockstep) order(warp).of(warp).meet(lanes);
  }

  Findings& findings_;
  Ledger& ledger_;
  OpenRaces open_;
  std::optional<LaunchOrder> program_;
  std::optional<RaceCheck> races_;  ///< Without it, no copy may be issued and no mbarrier used.
  std::optional<ValueFlow> values_;
  std::optional<ViewCheck> views_;  ///< From the first cluster on, if the launch has tensors.

 private:
  void check_fences(const InFlight& flight);
  /// Comes before whatever could tell other threads how far the warp has come.
  void before_signal(const Warp& warp, const Op* op) {
    if (warp.kernel().tensor_blocks != 0)
      order(warp).tensors().note_used_loads(warp, order(warp).of(warp), op);
  }

  BarrierCheck barriers_{findings_};
  InitFenceCheck init_fences_{findings_};
  MapFenceCheck map_fences_{findings_, ledger_};
  PointerCheck pointers_{findings_};
  ProductRegisterCheck products_{findings_};
};

}  // namespace gpusim::check
