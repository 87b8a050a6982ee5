#include "sim/analysis/check/quick_checks.h"

#include "sim/analysis/check/rules/bounds_check.h"
#include "sim/analysis/check/rules/strong_access.h"
#include "sim/core/machine/code_graph.h"
#include "sim/core/machine/services.h"

namespace gpusim::check {
namespace {

using Remedy = Setback::Remedy;

}  // namespace

void QuickChecks::launch_started(const LaunchContext& launch) {
  launch_ = &launch;
  global_.emplace(launch, plan_, claims_, checked_.task != nullptr);
  values_.emplace(launch, findings_, nullptr, open_);
  if (!plan_.has_clocks()) return;
  races_.emplace(launch, findings_, open_, nullptr, [this](const Allocation& allocation) {
    return global_->of(allocation).care == Care::kHistories;
  });
}

void QuickChecks::start_phase(Resident& resident, Pc barrier) {
  if (resident.time.is_late()) {
    resident.shared.age();
    resident.global.age();
    resident.time.restart();
  }
  if (plan_.shared != Care::kHistories) resident.shared.phase_started(barrier);
}

void QuickChecks::cluster_started(const Cluster& cluster) {
  findings_.cluster = index_of(cluster.position(), launch_->clusters());
  AllChecks::cluster_started(cluster);
  std::unique_ptr<Resident>& resident = residents_[&cluster];
  if (!resident)
    resident = std::make_unique<Resident>(Resident{&cluster, {*launch_, plan_, habits_}});
  latest_ = resident.get();
  resident->waiters = {};
  resident->time.block_started(cluster.block(0));
  start_phase(*resident, launch_->kernel.ops.size());
}

void QuickChecks::cluster_finished(const Cluster& cluster) {
  AllChecks::cluster_finished(cluster);
  global_->block_finished(resident(cluster).global);
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::kError; };
  if (open_.needs_replay() || std::ranges::any_of(findings_.all(), is_error)) throw Setback{};
}

// Once clocks order clusters, they must hear of every flag in global memory.
inline bool QuickChecks::has_histories(const Request& request, const Access& access) {
  if (access.space == Space::kShared) return plan_.shared == Care::kHistories;
  return plan_.is_serial && !access.allocation->read_only &&
         (is_strong(request) || global_->of(*access.allocation).care == Care::kHistories);
}

// The host or another launch may be at the other end of a strong access.
[[gnu::noinline]] void QuickChecks::check_claim(const Warp& warp, const Op& op,
                                                const Request& request,
                                                const Allocation& allocation) const {
  const Kernel& kernel = warp.kernel();
  if (allocation.is_mapped() &&
      (request.ordering.scope == Scope::kSystem || CodeGraph::of(kernel).steers(kernel.pc_of(op))))
    throw Setback{};
  if (request.kind != AccessKind::kRead && may_overlap(*checked_.task, ledger_) &&
      (kernel.may_signal() || request.kind == AccessKind::kWrite))
    throw Setback{};
}

inline void QuickChecks::claim(const Warp& warp, const Op& op, const Request& request,
                               const Access& access) {
  const Allocation& allocation = *access.allocation;
  if (allocation.read_only && !(checked_.task && is_constant(warp, access))) return;
  if (allocation.address == kServiceMemory) throw Setback{};
  if (views_) views_->accessed(warp, op, request, access);
  if (is_strong(request) && checked_.task) check_claim(warp, op, request, allocation);
  Resident& own = resident(warp.cluster());
  global_->claim(global_->of(allocation), own.global, own.time, warp, op, request, access);
}

void QuickChecks::before_access(const Warp& warp, const Op& op, const Request& request,
                                const Access& access) {
  if (access.space == Space::kGlobal) claim(warp, op, request, access);
  if (request.kind != AccessKind::kRead && access.space != Space::kLocal &&
      (request.kind == AccessKind::kAtomic || has_histories(request, access)))
    prepare_write(warp, op, request, access);
}

[[gnu::noinline]] void QuickChecks::prepare_write(const Warp& warp, const Op& op,
                                                  const Request& request, const Access& access) {
  // Atomics need no order among themselves, unless one fetches a result after a flag.
  if (request.kind == AccessKind::kAtomic && awaits_a_flag(op) &&
      may_collect(warp, op, access.lanes)) {
    if (!plan_.is_serial) throw Setback{Remedy::kOneThread};
    if (!has_histories(request, access)) throw Setback{Remedy::kSharedHistories};
  }
  AllChecks::before_access(warp, op, request, access);
}

bool QuickChecks::awaits_a_flag(const Op& besides) {
  const Kernel& kernel = launch_->kernel;
  if (!awaited_) {
    awaited_.emplace();
    for (const Op& op : kernel.ops) {
      const Traits& traits = kernel.traits_of(op);
      // A function may return the value to a caller that awaits it.
      if ((traits.is_strong || traits.effect == Effect::kUpdates) &&
          (!kernel.calls.empty() || CodeGraph::of(kernel).is_awaited(kernel.pc_of(op))))
        awaited_->push_back(&op);
    }
  }
  return !kernel.calls.empty() ||
         std::ranges::any_of(*awaited_, [&](const Op* op) { return op != &besides; });
}

// A flag that is awaited makes data of the strong accesses after it.
void QuickChecks::check_strong(const Warp& warp, const Op& op, const Request& request,
                               const Access& access) {
  const bool in_shared = access.space == Space::kShared;
  Unheard& unheard = in_shared ? unheard_shared : unheard_global;
  unheard.may_order = true;
  unheard.may_flag |= request.kind != AccessKind::kWrite;
  const Kernel& kernel = warp.kernel();
  if (in_shared && plan_.is_serial && request.kind != AccessKind::kWrite &&
      (!kernel.calls.empty() || CodeGraph::of(kernel).is_awaited(kernel.pc_of(op))))
    throw Setback{Remedy::kSharedHistories};
}

inline void QuickChecks::check_shared(const Warp& warp, const Op& op, const Request& request,
                                      const Access& access) {
  const Hull hull = hull_of(access, request.bytes, warp.width());
  check_bounds(findings_, warp, op, request, access, hull);
  Resident& own = resident(warp.cluster());
  own.shared.accessed(own.time, warp, op, request, access, hull);
}

// Most accesses are weak loads that need far less than check_access() does.
void QuickChecks::after_access(const Warp& warp, const Op& op, const Request& request,
                               const Access& access) {
  profiler_.after_access(warp, op, request, access);
  if (request.kind != AccessKind::kRead || is_strong(request) || access.space == Space::kLocal ||
      needs_place_check(warp, op) || has_histories(request, access) ||
      (races_ && warp.kernel().traits_of(op).collective))
    return check_access(warp, op, request, access);
  if (access.space != Space::kShared) return;
  check_shared(warp, op, request, access);
  if (values_->has_suspect_shared(warp, access)) values_->accessed(warp, op, request, access, {});
}

[[gnu::noinline]] void QuickChecks::check_access(const Warp& warp, const Op& op,
                                                 const Request& request, const Access& access) {
  if (!check_place(warp, op, request, access)) return;
  if (is_strong(request) && access.space == Space::kGlobal && checked_.task) {
    // An operation's manner depends on what it stores, and on who has called its function.
    const Kernel& kernel = warp.kernel();
    if (request.kind == AccessKind::kWrite || !kernel.calls.empty() ||
        !strong_.records.contains(&op))
      strong_.add(kernel, summary_of(warp, op, request, access));
  }
  if (has_histories(request, access)) {
    has_judged_relaxed_load |= request.kind == AccessKind::kRead &&
                               request.ordering.semantics == Semantics::kRelaxed &&
                               !CodeGraph::of(warp.kernel()).is_poll(warp.kernel().pc_of(op));
    check_races(warp, op, request, access);
    if (open_.needs_replay()) throw Setback{};
    return;
  }
  if (is_strong(request)) check_strong(warp, op, request, access);
  if (access.space == Space::kShared) check_shared(warp, op, request, access);
  if (races_ && warp.kernel().traits_of(op).collective) meet(warp, warp.live());
  // The claim has shown a load from global memory to be sound.
  if (access.space == Space::kShared || request.kind == AccessKind::kWrite)
    values_->accessed(warp, op, request, access, {});
}

void QuickChecks::issued(const InFlight& flight) {
  profiler_.issued(flight);
  if (plan_.shared != Care::kHistories) throw Setback{Remedy::kSharedHistories};
  const Transfer& transfer = flight.transfer;
  if (transfer.descriptor != 0 && !launch_->memory.find(transfer.descriptor)->read_only)
    throw Setback{};
  for (const auto side : {&Piece::from, &Piece::to}) {
    const AccessKind kind = side == &Piece::from ? AccessKind::kRead
                            : transfer.reduces   ? AccessKind::kAtomic
                                                 : AccessKind::kWrite;
    if (transfer.queue == GroupQueue::kMatrix) break;
    each_global_piece(
        flight, side,
        [&](const Allocation& allocation, std::uint64_t address, std::uint64_t bytes) {
          if (allocation.read_only) return;
          if (kind == AccessKind::kAtomic && checked_.task) {
            if (allocation.is_mapped() || may_overlap(*checked_.task, ledger_)) throw Setback{};
            strong_.add(launch_->kernel, {.op = flight.op,
                                          .kind = kind,
                                          .scope = Scope::kDevice,
                                          .asynchronous = true,
                                          .is_system = true});
          }
          global_->claim(*flight.op, kind, allocation, address, bytes);
        });
  }
  AllChecks::issued(flight);
}

void QuickChecks::mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                                const Mbarrier& barrier) {
  if (plan_.shared != Care::kHistories) throw Setback{Remedy::kSharedHistories};
  AllChecks::mbarrier_used(warp, op, action, barrier);
}

// A dependent launch needs to know which loads came before.
void QuickChecks::triggered_dependents(const Warp& /*warp*/, LaneMask /*lanes*/) {
  if (checked_.task) throw Setback{};
}

void QuickChecks::arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) {
  AllChecks::arrived(warp, op, arrival);
  const std::size_t all = warp.block().warps().size();
  if (arrival.barrier >= Block::kBarriers || !arrival.waits || !arrival.releases ||
      arrival.warps.value_or(all) != all)
    return;
  Resident& own = resident(warp.cluster());
  ++own.waiters[arrival.barrier];
  own.latest_barrier = warp.kernel().pc_of(op);
}

void QuickChecks::barrier_completed(const Block& block, unsigned barrier) {
  AllChecks::barrier_completed(block, barrier);
  Resident& own = resident(block.cluster());
  if (std::exchange(own.waiters[barrier], 0) != block.live_warps() || block.live_warps() == 0)
    return;
  own.time.block_met();
  start_phase(own, own.latest_barrier);
}

void QuickChecks::lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) {
  AllChecks::lanes_synchronized(warp, op, lanes);
  resident(warp.cluster()).time.lanes_met(warp, lanes);
}

}  // namespace gpusim::check
