#include "sim/analysis/check/checker.h"

#include <optional>

#include "sim/analysis/check/replay/undo_log.h"
#include "sim/analysis/check/rules/barrier_check.h"
#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/analysis/check/rules/init_fence_check.h"
#include "sim/analysis/check/rules/map_fence_check.h"
#include "sim/analysis/check/rules/pointer_check.h"
#include "sim/analysis/check/rules/product_register_check.h"
#include "sim/analysis/check/rules/race_check.h"
#include "sim/analysis/check/values/value_flow.h"
#include "sim/core/machine/meeting.h"
#include "sim/core/machine/services.h"

namespace gpusim::check {
namespace {

/// Thrown if a replay writes memory that the first run left alone.
struct ReplayDiverged {};
/// Thrown once the rest of a replay can change nothing.
struct ReplaySettled {};

class AllChecks final : public Checker {
 public:
  /// `first_run` is null unless this checker listens to a replay.
  AllChecks(SuspectAllocations& suspects, Ledger& ledger, const AllChecks* first_run)
      : suspects_(suspects), ledger_(ledger), first_run_(first_run) {}
  ~AllChecks() override { forget_joins(); }

  const std::vector<Finding>& findings() const override { return findings_.all(); }

  void set_task(std::shared_ptr<Task> task) override { task_ = std::move(task); }
  void pausing() override {
    has_paused_ = true;
    if (program_) program_->publish(races_->shadow());
    races_->shadow().resumed();
  }

  void launch_started(const LaunchContext& launch) override {
    earlier_findings_ = findings_.all().size();
    undo_ = {};
    has_paused_ = false;
    map_fences_.launch_started();
    pointers_.launch_started();
    products_.launch_started();
    open_.emplace(findings_, first_run_ != nullptr ? &first_run_->open_->late_writes() : nullptr);
    program_.reset();
    if (task_) program_.emplace(ledger_, std::move(task_), launch, findings_);
    races_.emplace(launch, findings_, shapes_, *open_, program_ ? &*program_ : nullptr);
    values_.emplace(launch, findings_, suspects_, *open_);
  }

  void conclude(const GlobalMemory& memory, const Kernel& kernel, const LaunchConfig& config,
                const ExecutionOptions& options, const LaunchResult& result) override {
    if (program_) {
      program_->publish(races_->shadow());
      program_->finish();
    }
    races_.reset();
    values_.reset();
    if (open_->needs_replay()) judge_open_races(memory, kernel, config, options, result);
    suspects_.sources().explain_by_races(kernel, findings_.all());
  }

  void judge_open_races(const GlobalMemory& memory, const Kernel& kernel,
                        const LaunchConfig& config, const ExecutionOptions& options,
                        const LaunchResult& result) {
    SuspectAllocations no_suspects;
    Ledger no_tasks;
    AllChecks replay(no_suspects, no_tasks, this);
    GlobalMemory before = undo_.before(memory);
    bool repeats = false;
    try {
      const LaunchResult again =
          launch(before, kernel, config, {1, options.seed, options.max_steps, {&replay}});
      // The flags that a paused launch waited for are set from the start of its replay.
      repeats = has_paused_ ? !again.fault
                            : again.stats.thread_instructions == result.stats.thread_instructions;
    } catch (const ReplaySettled&) {
      repeats = true;
    } catch (const ReplayDiverged&) {
      // The host has changed mapped memory since the first run read it.
    }
    // If the launch does not repeat, nothing shows any race to be harmless.
    open_->publish(repeats ? &*replay.open_ : nullptr, findings_, earlier_findings_);
    if (!open_->forgot_reads()) return;
    // Only the replay has compared the writes with those reads.
    findings_.add_missing(replay.findings_);
    if (!repeats) replay.open_->publish(nullptr, findings_, earlier_findings_);
  }

  void cluster_started(const Cluster& cluster) override {
    races_->cluster_started(cluster);
    values_->cluster_started(cluster);
    init_fences_.cluster_started(cluster);
    pointers_.cluster_started(cluster);
    for (unsigned rank = 0; rank < cluster.size(); ++rank) {
      for (const Warp& warp : cluster.block(rank).warps()) {
        if (!warp.kernel().wait_queues.empty()) warp.watch();
      }
    }
  }

  void cluster_finished(const Cluster& cluster) override {
    if (program_) program_->cluster_finished(races_->order(cluster).id());
    races_->cluster_finished(cluster);
    values_->cluster_finished(cluster);
    if (first_run_ != nullptr && first_run_->open_->are_settled_in(*open_)) throw ReplaySettled{};
  }

  void warp_exited(const Warp& warp) override {
    order(warp).warp_exited(warp);
    pointers_.warp_exited(warp);
    products_.warp_exited(warp);
  }

  void executing(const Warp& warp, const Op& op, LaneMask lanes) override {
    values_->executing(warp, op, lanes);
    if (warp.kernel().traits_of(op).follows_pointer) pointers_.executing(warp, op, lanes);
    if (!warp.kernel().wait_queues.empty())
      return order(warp).counters(warp).executing(findings_, warp, op, lanes);
    if (lanes != 0) products_.executing(warp, op, lanes);
  }

  void exchanging(const Warp& warp, const Meeting& meeting) override {
    meet(warp, meeting.lanes);
    values_->exchanging(warp, meeting);
  }
  void read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes) override {
    values_->read_absent_lanes(warp, op, lanes);
  }
  void handed_over(const Warp& warp, const Op& op, unsigned lane,
                   const Handover& handover) override {
    values_->handed_over(warp, op, lane, handover);
    pointers_.handed_over(warp, lane, handover);
  }

  void cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) override {
    findings_.add({caution.code, caution.kind, caution.severity}, warp.kernel(), op, op,
                  [&](Finding& finding) {
                    finding.message = caution.message;
                    finding.help = caution.help;
                    finding.sites = {warp.site(op, lanes)};
                  });
  }

  void before_access(const Warp& warp, const Op& op, const Request& request,
                     const Access& access) override {
    if (request.kind == AccessKind::kRead) return;
    if (access.space == Space::kGlobal) {
      if (access.allocation->address == kServiceMemory)
        return values_->printing(warp, op, access.lanes);
      const Footprint footprint = footprint_of(warp, op, request, access);
      before_write(*access.allocation, footprint);
    }
    if (request.kind == AccessKind::kAtomic) return values_->updating(warp, op, request, access);
    if (access.space != Space::kLocal) races_->before_store(request, access);
  }

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override {
    const Traits& traits = warp.kernel().traits_of(op);
    if (traits.array != Traits::kNoVariable)
      check_array_bounds(findings_, warp, op, request, access);
    if (traits.follows_pointer) pointers_.accessed(warp, op, request, access);
    values_->located(warp, op, request, access);
    if (access.space == Space::kLocal) return values_->accessed(warp, op, request, access, {}, {});
    const Allocation* allocation = access.allocation;
    if (allocation != nullptr && (allocation->read_only || allocation->address == kServiceMemory)) {
      if (program_ && allocation->read_only &&
          allocation->address != warp.cluster().launch().parameter_base) {
        races_->read_constant(warp, op, *allocation, footprint_of(warp, op, request, access));
      }
      return;
    }
    if (allocation != nullptr && request.kind == AccessKind::kRead &&
        request.ordering.semantics == Semantics::kWeak && !traits.collective &&
        races_->read_as_input(warp, op, request, access)) {
      return values_->read_as_input(warp, op, request, access);
    }
    const Footprint footprint = footprint_of(warp, op, request, access);
    if (access.space == Space::kShared) check_bounds(findings_, warp, op, request.kind, footprint);
    open_->clear_suspicions();
    races_->accessed(warp, op, request, access, footprint);
    if (traits.collective) meet(warp, warp.live());
    values_->accessed(warp, op, request, access, footprint,
                      open_->is_replay() ? open_->suspicions() : std::span<const Suspicion>());
  }

  void issued(const InFlight& flight) override {
    check_bounds(findings_, flight);
    check_fences(flight);
    open_->clear_suspicions();
    races_->issued(flight);
    values_->issued(flight, open_->suspicions());
    before_landing(flight);
    if (flight.transfer.queue != GroupQueue::kMatrix) return;
    order(*flight.warp).issued_product(*flight.warp, *flight.op);
    products_.issued(flight, order(*flight.warp).queue(*flight.warp, GroupQueue::kMatrix).issued());
  }

  void committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) override {
    order(warp).queue(warp, queue).commit(op, lanes);
    if (queue != GroupQueue::kMatrix) return;
    products_.committed(warp);
    meet(warp, lanes);
  }

  void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
              std::uint32_t allowed_pending, Completion completion) override {
    order(warp).wait(warp, op, lanes, queue, allowed_pending, completion);
    if (queue == GroupQueue::kMatrix)
      products_.waited(warp, order(warp).queue(warp, queue).waited_by(0));
  }

  void counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                    std::uint32_t allowed_pending) override {
    order(warp).counters(warp).wait(order(warp).of(warp), op, wait_queues, allowed_pending);
  }

  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override {
    if (action.kind == MbarrierAction::Kind::kInit) {
      init_fences_.initialised(warp, order(warp).of(warp), op, action.lanes, action.address);
    } else if (action.transfer == nullptr) {
      init_fences_.used(warp, order(warp).of(warp), op, action.lanes, action.address);
    }
    races_->mbarrier_used(warp, op, action, barrier);
  }

  void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) override {
    if (fence.only_mbarrier_init) init_fences_.fenced(warp, order(warp).of(warp), lanes);
    if (fence.proxy == Proxy::kTensorMap)
      map_fences_.fenced(warp, order(warp).of(warp).home(), op, lanes, fence);
    order(warp).fence(warp, lanes, fence);
    if (program_ && fence.proxy == Proxy::kGeneric && fence.ordering.scope == Scope::kSystem &&
        releases(fence.ordering.semantics)) {
      program_->fenced_for_system(order(warp).of(warp), lanes);
    }
    // AMD's strong accesses announce fences too.
    if (fence.proxy != Proxy::kGeneric || warp.kernel().traits_of(op).effect != Effect::kActs)
      return;
    order(warp).of(warp).has_fenced = true;
    if (acquires(fence.ordering.semantics)) values_->acquired(warp, lanes);
  }

  void fenced_registers(const Warp& warp) override { products_.fenced(warp); }

  void triggered_dependents(const Warp& warp, LaneMask lanes) override {
    if (program_) program_->triggered(order(warp).of(warp), lanes);
  }
  void awaited_prerequisites(const Warp& warp, LaneMask lanes) override {
    if (program_) program_->waited(order(warp).of(warp), lanes);
  }

  void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) override {
    barriers_.arrived(warp, arrival);
    order(warp).arrive(warp, op, arrival);
  }

  void barrier_completed(const Block& block, unsigned barrier) override {
    barriers_.completed(block, barrier);
    races_->barrier_completed(block, barrier);
    values_->barrier_completed(block);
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

  void meet(const Warp& warp, LaneMask lanes) {
    if (!warp.kernel().hardware.lockstep) order(warp).of(warp).meet(lanes);
  }

  Footprint footprint_of(const Warp& warp, const Op& op, const Request& request,
                         const Access& access) {
    return shapes_.footprint(op, access.base.address, access.offsets.data(), access.lanes,
                             request.bytes, warp.width());
  }

  void check_fences(const InFlight& flight) {
    const Warp& warp = *flight.warp;
    const Transfer& transfer = flight.transfer;
    if (transfer.signal)
      init_fences_.used(warp, order(warp).of(warp), *flight.op, flight.lanes,
                        transfer.signal->barrier);
    if (transfer.descriptor == 0) return;
    const Allocation& allocation = *warp.cluster().launch().memory.find(transfer.descriptor);
    if (allocation.read_only) return;
    map_fences_.used(flight, order(warp).of(warp).home(),
                     races_->latest_write(allocation, transfer.descriptor));
  }

  void before_landing(const InFlight& flight) {
    const Allocation* target = nullptr;
    for (const Piece& piece : flight.transfer.pieces) {
      if (piece.to.host == nullptr || in_window(piece.to.address, kSharedWindow)) return;
      if (target == nullptr || piece.to.address - target->address >= target->bytes.size())
        target = flight.warp->cluster().launch().memory.find(piece.to.address);
      before_write(*target, piece.to.address, piece.bytes);
    }
  }

  void before_write(const Allocation& allocation, const Footprint& footprint) {
    const Shape& shape = *footprint.shape;
    const std::uint64_t extent = shape.end() - shape.lowest();
    if (extent <= UndoLog::kPageBytes)
      return before_write(allocation, footprint.base + shape.lowest(), extent);
    for (const unsigned lane : EachLane(shape.lanes()))
      before_write(allocation, footprint.base + shape.offset(lane), shape.bytes());
  }

  void before_write(const Allocation& allocation, std::uint64_t address, std::uint64_t bytes) {
    if (first_run_ == nullptr) return undo_.save(allocation, address, bytes);
    if (!first_run_->undo_.has_saved(allocation)) throw ReplayDiverged{};
  }

  SuspectAllocations& suspects_;
  Ledger& ledger_;
  const AllChecks* first_run_;
  std::shared_ptr<Task> task_;
  bool has_paused_ = false;
  Findings findings_;
  std::size_t earlier_findings_ = 0;  // Those of earlier launches.
  ShapeCache shapes_;
  UndoLog undo_;
  std::optional<OpenRaces> open_;
  std::optional<LaunchOrder> program_;
  std::optional<RaceCheck> races_;
  std::optional<ValueFlow> values_;
  BarrierCheck barriers_{findings_};
  InitFenceCheck init_fences_{findings_};
  MapFenceCheck map_fences_{findings_, ledger_};
  PointerCheck pointers_{findings_};
  ProductRegisterCheck products_{findings_};
};

}  // namespace

std::unique_ptr<Checker> make_checker(SuspectAllocations& suspects, Ledger& ledger) {
  return std::make_unique<AllChecks>(suspects, ledger, nullptr);
}

}  // namespace gpusim::check
