#include "sim/analysis/check/checker.h"

#include <optional>

#include "sim/analysis/check/order/shuffle_relay.h"
#include "sim/analysis/check/rules/accumulator_check.h"
#include "sim/analysis/check/rules/barrier_check.h"
#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/analysis/check/rules/race_check.h"
#include "sim/analysis/check/values/uninitialized_check.h"
#include "sim/core/machine/services.h"

namespace gpusim::check {
namespace {

class AllChecks final : public Checker {
 public:
  explicit AllChecks(UnwrittenAllocations& unwritten) : uninitialized_(findings_, unwritten) {}
  ~AllChecks() override { forget_joins(); }

  const std::vector<Finding>& findings() const override { return findings_.all(); }

  // The end of a launch orders everything in it before the next.
  void launch_started(const LaunchContext& /*launch*/) override {
    races_.emplace(findings_, shapes_);
  }

  void cluster_started(const Cluster& cluster) override {
    races_->cluster_started(cluster);
    uninitialized_.memory().cluster_started(cluster);
    for (unsigned rank = 0; rank < cluster.size(); ++rank) {
      for (const Warp& warp : cluster.block(rank).warps()) {
        if (!warp.kernel().wait_queues.empty()) warp.watch();
      }
    }
  }

  void cluster_finished(const Cluster& cluster) override {
    races_->cluster_finished(cluster);
    uninitialized_.memory().cluster_finished(cluster);
  }

  void warp_exited(const Warp& warp) override {
    order(warp).warp_exited(warp);
    uninitialized_.warp_exited(warp);
    accumulators_.warp_exited(warp);
    relay_.warp_exited(warp);
  }

  void executing(const Warp& warp, const Op& op, LaneMask lanes) override {
    uninitialized_.executing(warp, op, lanes);
    if (!warp.kernel().wait_queues.empty())
      return order(warp).counters(warp).executing(findings_, warp, op, lanes);
    if (lanes != 0) accumulators_.executing(warp, op, lanes);
    if (relay_.concerns(warp, op)) relay_.executing(warp, order(warp).of(warp), op, lanes);
  }

  void cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) override {
    findings_.add({caution.code, caution.kind, Severity::kWarning}, warp.kernel(), op, op,
                  [&](Finding& finding) {
                    finding.message = caution.message;
                    finding.help = caution.help;
                    finding.sites = {warp.site(op, lanes)};
                  });
  }

  void before_access(const Warp& /*warp*/, const Op& /*op*/, const Request& request,
                     const Access& access) override {
    if (request.kind == AccessKind::kWrite && access.space != Space::kLocal)
      races_->before_store(request, access);
  }

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override {
    if (access.space == Space::kLocal)
      return uninitialized_.accessed(warp, op, request, access, {});
    const Allocation* allocation = access.allocation;
    if (allocation != nullptr && (allocation->read_only || allocation->address == kServiceMemory))
      return;
    const Footprint footprint = shapes_.footprint(op, access.base.address, access.offsets.data(),
                                                  access.lanes, request.bytes, warp.width());
    if (access.space == Space::kShared) check_bounds(findings_, warp, op, request.kind, footprint);
    races_->accessed(warp, op, request, access, footprint);
    if (acquires(request.ordering.semantics)) relay_.acquired(warp, access.lanes);
    uninitialized_.accessed(warp, op, request, access, footprint);
  }

  void issued(const InFlight& flight) override {
    check_bounds(findings_, flight);
    races_->issued(flight);
    uninitialized_.issued(flight);
    if (flight.transfer.queue != GroupQueue::kMatrix) return;
    accumulators_.issued(flight,
                         order(*flight.warp).queue(*flight.warp, GroupQueue::kMatrix).issued());
  }

  void committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) override {
    order(warp).queue(warp, queue).commit(op, lanes);
  }

  void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
              std::uint32_t allowed_pending, Completion completion) override {
    order(warp).wait(warp, op, lanes, queue, allowed_pending, completion);
    if (queue == GroupQueue::kMatrix)
      accumulators_.waited(warp, order(warp).queue(warp, queue).waited_by(0));
  }

  void counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                    std::uint32_t allowed_pending) override {
    order(warp).counters(warp).wait(order(warp).of(warp), op, wait_queues, allowed_pending);
  }

  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override {
    races_->mbarrier_used(warp, op, action, barrier);
  }

  void fenced(const Warp& warp, const Op& /*op*/, LaneMask lanes, const Fence& fence) override {
    order(warp).fence(warp, lanes, fence);
    if (fence.proxy == Proxy::kGeneric) relay_.acquired(warp, lanes);
  }

  void arrived(const Warp& warp, const Op& /*op*/, const BarrierArrival& arrival) override {
    barriers_.arrived(warp, arrival);
    order(warp).arrive(warp, arrival);
  }

  void barrier_completed(const Block& block, unsigned barrier) override {
    barriers_.completed(block, barrier);
    races_->barrier_completed(block, barrier);
  }

  void passed_barrier(const Warp& warp, unsigned barrier) override {
    order(warp).pass_barrier(warp, barrier);
  }

  void cluster_barrier_completed(const Cluster& cluster) override {
    races_->order(cluster).complete_cluster_barrier();
  }
  void passed_cluster_barrier(const Warp& warp) override { order(warp).pass_cluster_barrier(warp); }

  void lanes_synchronized(const Warp& warp, const Op& /*op*/, LaneMask lanes) override {
    order(warp).synchronize_lanes(warp, lanes);
  }

 private:
  ClusterOrder& order(const Warp& warp) { return races_->order(warp.cluster()); }

  Findings findings_;
  ShapeCache shapes_;
  std::optional<RaceCheck> races_;
  UninitializedCheck uninitialized_;
  ShuffleRelay relay_;
  BarrierCheck barriers_{findings_};
  AccumulatorCheck accumulators_{findings_};
};

}  // namespace

std::unique_ptr<Checker> make_checker(UnwrittenAllocations& unwritten) {
  return std::make_unique<AllChecks>(unwritten);
}

}  // namespace gpusim::check
