#include "sim/core/machine/barrier.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"

namespace gpusim {
namespace {

void announce_arrival(Warp& warp, const Op& op, const BarrierArrival& arrival) {
  warp.cluster().note_activity();
  for (Observer* observer : warp.observers()) observer->arrived(warp, op, arrival);
}

void announce_passing(const Warp& warp, unsigned number) {
  for (Observer* observer : warp.observers()) observer->passed_barrier(warp, number);
}

}  // namespace

void BlockBarrier::reset() {
  arrived_ = 0;
  passers_ = 0;
  votes_ = {};
  waiters_.clear();
}

void BlockBarrier::arrive(Warp& warp, const Op& op, const BarrierArrival& arrival) {
  announce_arrival(warp, op, arrival);
  number_ = arrival.barrier;
  warps_ = arrival.warps;
  ++arrived_;
  votes_.yes += arrival.votes.yes;
  votes_.voters += arrival.votes.voters;
  if (arrival.waits) waiters_.push_back({&warp, arrival.deliver});
  if (!arrival.waits) passers_ |= std::uint64_t{1} << warp.index();
  complete_if_due(warp.block());
}

void BlockBarrier::wait(Warp& warp, unsigned number) {
  if ((passers_ >> warp.index() & 1) != 0) return waiters_.push_back({&warp, nullptr, true});
  announce_passing(warp, number);
  warp.resume(warp.live());
}

// A barrier for the whole block does not wait for warps that have exited.
unsigned BlockBarrier::expected(unsigned live_warps, unsigned all_warps) const {
  return !warps_ || (*warps_ == all_warps && waiters_.size() == live_warps) ? live_warps : *warps_;
}

void BlockBarrier::complete_if_due(const Block& block) {
  if (arrived_ == 0 || arrived_ < expected(block.live_warps(), block.warps().size())) return;
  for (Observer* observer : block.warps()[0].observers())
    observer->barrier_completed(block, number_);
  for (const Waiter& waiter : waiters_) {
    Warp& warp = *waiter.warp;
    if (waiter.came_later) announce_passing(warp, number_);
    if (waiter.deliver != nullptr) {
      for (const Path& path : warp.paths()) {
        waiter.deliver(warp, warp.kernel().ops[path.pc], path.lanes, votes_);
      }
    }
    warp.resume(warp.live());
  }
  reset();
}

bool BlockBarrier::holds(const Warp& warp) const {
  return std::any_of(waiters_.begin(), waiters_.end(),
                     [&](const Waiter& waiter) { return waiter.warp == &warp; });
}

std::string BlockBarrier::describe(unsigned live_warps, unsigned warp_size) const {
  return fmt::format("{} of {} threads have arrived", arrived_ * warp_size,
                     warps_.value_or(live_warps) * warp_size);
}

void ClusterBarrier::reset(unsigned warps) {
  states_.assign(warps, State::kIdle);
  waiters_.clear();
  missing_ = warps;
}

void ClusterBarrier::arrive(Warp& warp, const Op& op, const BarrierArrival& arrival) {
  if (states_[warp.index_in_cluster()] == State::kArrived) {
    warp.fault(FindingKind::kDivergence, op, warp.live(),
               "a warp arrives at the cluster barrier a second time before it has completed");
  }
  announce_arrival(warp, op, arrival);
  count_in(warp, State::kArrived);
}

void ClusterBarrier::wait(Warp& warp) {
  State& state = states_[warp.index_in_cluster()];
  if (state != State::kMayPass) return waiters_.push_back(&warp);
  state = State::kIdle;
  for (Observer* observer : warp.observers()) observer->passed_cluster_barrier(warp);
  warp.resume(warp.live());
}

void ClusterBarrier::warp_exited(const Warp& warp) { count_in(warp, State::kExited); }

void ClusterBarrier::count_in(const Warp& warp, State state) {
  if (std::exchange(states_[warp.index_in_cluster()], state) == State::kArrived) return;
  if (--missing_ != 0) return;
  for (State& other : states_) {
    if (other != State::kArrived) continue;
    other = State::kMayPass;
    ++missing_;
  }
  if (missing_ == 0) return;  // Every warp has exited.
  for (Observer* observer : warp.observers()) observer->cluster_barrier_completed(warp.cluster());
  for (Warp* waiter : std::exchange(waiters_, {})) wait(*waiter);
}

}  // namespace gpusim
