#include "sim/analysis/check/all_checks.h"

#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/core/machine/meeting.h"
#include "sim/core/machine/services.h"

namespace gpusim::check {

void AllChecks::cluster_started(const Cluster& cluster) {
  if (!views_ && cluster.launch().config.tensors) views_.emplace(cluster.launch(), findings_);
  if (races_) races_->cluster_started(cluster);
  values_->cluster_started(cluster);
  init_fences_.cluster_started(cluster);
  pointers_.cluster_started(cluster);
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    for (const Warp& warp : cluster.block(rank).warps()) {
      if (!warp.kernel().wait_queues.empty()) warp.watch();
    }
  }
}

void AllChecks::cluster_finished(const Cluster& cluster) {
  if (program_) program_->cluster_finished(races_->order(cluster).id());
  if (races_) races_->cluster_finished(cluster);
  values_->cluster_finished(cluster);
}

void AllChecks::warp_exited(const Warp& warp) {
  before_signal(warp, nullptr);
  if (races_) order(warp).warp_exited(warp);
  pointers_.warp_exited(warp);
  products_.warp_exited(warp);
}

void AllChecks::executing(const Warp& warp, const Op& op, LaneMask lanes) {
  values_->executing(warp, op, lanes);
  if (warp.kernel().traits_of(op).follows_pointer) pointers_.executing(warp, op, lanes);
  if (!warp.kernel().wait_queues.empty())
    return order(warp).counters(warp).executing(findings_, warp, op, lanes);
  if (lanes != 0) products_.executing(warp, op, lanes);
}

void AllChecks::exchanging(const Warp& warp, const Meeting& meeting) {
  meet(warp, meeting.lanes);
  values_->exchanging(warp, meeting);
}
void AllChecks::read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes) {
  values_->read_absent_lanes(warp, op, lanes);
}
void AllChecks::handed_over(const Warp& warp, const Op& op, unsigned lane,
                            const Handover& handover) {
  values_->handed_over(warp, op, lane, handover);
  pointers_.handed_over(warp, lane, handover);
}

void AllChecks::cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) {
  findings_.add({caution.code, caution.kind, caution.severity}, warp.kernel(), op, op,
                [&](Finding& finding) {
                  finding.message = caution.message;
                  finding.help = caution.help;
                  finding.sites = {warp.site(op, lanes)};
                });
}

void AllChecks::before_access(const Warp& warp, const Op& op, const Request& request,
                              const Access& access) {
  if (request.kind == AccessKind::kRead) return;
  if (access.space == Space::kGlobal && access.allocation->address == kServiceMemory)
    return values_->printing(warp, op, access.lanes);
  if (request.kind == AccessKind::kAtomic) return values_->updating(warp, op, request, access);
  if (access.space != Space::kLocal) races_->before_store(request, access);
}

bool AllChecks::check_place(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  const Traits& traits = warp.kernel().traits_of(op);
  if (traits.array != Traits::kNoVariable) check_array_bounds(findings_, warp, op, request, access);
  if (traits.follows_pointer) pointers_.accessed(warp, op, request, access);
  values_->located(warp, op, request, access);
  if (access.space == Space::kLocal) values_->accessed(warp, op, request, access, {});
  const Allocation* allocation = access.allocation;
  return allocation != nullptr ? !allocation->read_only && allocation->address != kServiceMemory
                               : access.space == Space::kShared;
}

void AllChecks::check_races(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {
  if (access.space == Space::kShared)
    check_bounds(findings_, warp, op, request, access,
                 hull_of(access, request.bytes, warp.width()));
  if (is_strong(request) && request.kind != AccessKind::kRead) before_signal(warp, &op);
  open_.clear_suspicions();
  races_->accessed(warp, op, request, access);
  if (warp.kernel().traits_of(op).collective) meet(warp, warp.live());
  values_->accessed(warp, op, request, access,
                    open_.is_replay() ? open_.suspicions() : std::span<const Suspicion>());
}

void AllChecks::after_access(const Warp& warp, const Op& op, const Request& request,
                             const Access& access) {
  if (views_ && access.space == Space::kGlobal) views_->accessed(warp, op, request, access);
  if (check_place(warp, op, request, access)) return check_races(warp, op, request, access);
  if (program_ && is_constant(warp, access))
    races_->read_constant(warp, op, *access.allocation,
                          races_->footprint_of(warp, op, request, access));
}

void AllChecks::issued(const InFlight& flight) {
  check_bounds(findings_, flight);
  if (views_) views_->issued(flight);
  check_fences(flight);
  open_.clear_suspicions();
  races_->issued(flight);
  values_->issued(flight, open_.suspicions());
  if (flight.transfer.queue != GroupQueue::kMatrix) return;
  order(*flight.warp).issued_product(*flight.warp, *flight.op);
  products_.issued(flight, order(*flight.warp).queue(*flight.warp, GroupQueue::kMatrix).issued());
}

void AllChecks::committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) {
  if (!races_) return;
  order(warp).queue(warp, queue).commit(op, lanes);
  if (queue != GroupQueue::kMatrix) return;
  products_.committed(warp);
  meet(warp, lanes);
}

void AllChecks::waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
                       std::uint32_t allowed_pending, Completion completion) {
  if (!races_) return;
  order(warp).wait(warp, op, lanes, queue, allowed_pending, completion);
  if (queue == GroupQueue::kMatrix)
    products_.waited(warp, order(warp).queue(warp, queue).waited_by(0));
}

void AllChecks::counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                             std::uint32_t allowed_pending) {
  order(warp).counters(warp).wait(order(warp).of(warp), op, wait_queues, allowed_pending);
}

void AllChecks::used_tensor_memory(const Warp& warp, const Op& op,
                                   const TensorOperation& operation) {
  check_bounds(findings_, warp, op, operation);
  open_.clear_suspicions();
  races_->used_tensor_memory(warp, op, operation);
  values_->used_tensor_memory(warp, op, operation, open_.suspicions());
}

void AllChecks::waited_for_tensor_memory(const Warp& warp, const Op& /*op*/, TensorAction action) {
  if (!races_) return;
  order(warp).tensors().wait(order(warp).of(warp), action);
  meet(warp, warp.live());
}

void AllChecks::fenced_tensor_memory(const Warp& warp, const Op& op, LaneMask lanes, bool before) {
  if (!races_ || !warp.kernel().may_poll) return;
  before_signal(warp, &op);
  tensor_fence(order(warp).of(warp), lanes, before);
}

void AllChecks::mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                              const Mbarrier& barrier) {
  if (action.kind == MbarrierAction::Kind::kUpdate && action.transfer == nullptr)
    before_signal(warp, &op);
  if (action.kind == MbarrierAction::Kind::kInit) {
    init_fences_.initialised(warp, order(warp).of(warp), op, action.lanes, action.address);
  } else if (action.transfer == nullptr) {
    init_fences_.used(warp, order(warp).of(warp), op, action.lanes, action.address);
  }
  races_->mbarrier_used(warp, op, action, barrier);
}

void AllChecks::fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) {
  if (!races_) return;
  before_signal(warp, &op);
  if (fence.only_mbarrier_init) init_fences_.fenced(warp, order(warp).of(warp), lanes);
  if (fence.proxy == Proxy::kTensorMap)
    map_fences_.fenced(warp, order(warp).of(warp).home(), op, lanes, fence);
  order(warp).fence(warp, lanes, fence);
  if (program_ && fence.proxy == Proxy::kGeneric && fence.ordering.scope == Scope::kSystem &&
      releases(fence.ordering.semantics)) {
    program_->fenced_for_system(order(warp).of(warp), lanes);
  }
  // AMD's strong accesses announce fences too.
  if (fence.proxy != Proxy::kGeneric || warp.kernel().traits_of(op).effect != Effect::kActs) return;
  order(warp).of(warp).has_fenced = true;
  if (acquires(fence.ordering.semantics)) values_->acquired(warp, lanes);
}

void AllChecks::fenced_registers(const Warp& warp) { products_.fenced(warp); }

void AllChecks::triggered_dependents(const Warp& warp, LaneMask lanes) {
  if (program_) program_->triggered(order(warp).of(warp), lanes);
}
void AllChecks::awaited_prerequisites(const Warp& warp, LaneMask lanes) {
  if (program_) program_->waited(order(warp).of(warp), lanes);
}

void AllChecks::arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) {
  barriers_.arrived(warp, arrival);
  before_signal(warp, &op);
  if (races_) order(warp).arrive(warp, op, arrival);
}

void AllChecks::barrier_completed(const Block& block, unsigned barrier) {
  barriers_.completed(block, barrier);
  if (races_) races_->barrier_completed(block, barrier);
  values_->barrier_completed(block);
}

void AllChecks::passed_barrier(const Warp& warp, unsigned barrier) {
  if (races_) order(warp).pass_barrier(warp, barrier);
}

void AllChecks::cluster_barrier_completed(const Cluster& cluster) {
  if (races_) races_->order(cluster).complete_cluster_barrier();
}
void AllChecks::passed_cluster_barrier(const Warp& warp) {
  if (races_) order(warp).pass_cluster_barrier(warp);
}

void AllChecks::lanes_synchronized(const Warp& warp, const Op& /*op*/, LaneMask lanes) {
  if (races_) order(warp).synchronize_lanes(warp, lanes);
}

void AllChecks::check_fences(const InFlight& flight) {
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

}  // namespace gpusim::check
