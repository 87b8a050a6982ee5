#include "sim/core/machine/weak/views.h"

#include <algorithm>

#include "sim/core/machine/cluster.h"

namespace gpusim::weak {
namespace {

unsigned reach_of(Scope scope) { return static_cast<unsigned>(std::min(scope, Scope::kDevice)); }

unsigned distance(const Home& a, const Home& b) {
  return a == b ? 0 : a.cluster == b.cluster ? 1 : 2;
}

bool acquires(Semantics semantics) {
  return semantics == Semantics::kAcquire || semantics >= Semantics::kAcquireRelease;
}
bool releases(Semantics semantics) { return semantics >= Semantics::kRelease; }

}  // namespace

Home Home::of(const Warp& warp) {
  const Cluster& cluster = warp.cluster();
  return {index_of(cluster.position(), cluster.launch().clusters()), warp.block().rank()};
}

View& View::operator|=(const View& other) {
  known |= other.known;
  heeded |= other.heeded;
  for (unsigned i = 0; i < fenced.size(); ++i) {
    fenced[i] |= other.fenced[i];
    observed[i] |= other.observed[i];
  }
  return *this;
}

Views::BlockState& Views::block_of(const Warp& warp) {
  return state_of(warp).blocks[warp.block().rank()];
}

Release Views::release(const Warp& warp, Ordering ordering) {
  const View& view = of(warp);
  Release release{Home::of(warp), view.fenced};
  for (unsigned i = 0; releases(ordering.semantics) && i <= reach_of(ordering.scope); ++i)
    release.known[i] |= view.known;
  return release;
}

void Views::observe(const Warp& warp, Ordering ordering, bool steers, const Release& release) {
  const unsigned apart = distance(Home::of(warp), release.home);
  const RecentSet& released = release.known[apart];
  if (released.is_empty()) return;
  View& view = of(warp);
  view.observed[apart] |= released;
  if (steers) view.heeded |= released;
  if (acquires(ordering.semantics) && apart <= reach_of(ordering.scope)) view.known |= released;
}

void Views::cluster_started(const Cluster& cluster) {
  ClusterState& state = clusters_[&cluster];
  state.views.resize(std::size_t{cluster.size()} * cluster.launch().block_warps());
  state.blocks.resize(cluster.size());
}

void Views::cluster_finished(const Cluster& cluster) { clusters_.erase(&cluster); }

void Views::warp_exited(const Warp& warp) {
  block_of(warp).exited |= of(warp);
  state_of(warp).barrier |= of(warp);
}

// The order of the fence.sc operations is that of their execution.
void Views::fenced(const Warp& warp, const Op& /*op*/, LaneMask /*lanes*/, const Fence& fence) {
  if (fence.proxy != Proxy::kGeneric) return;
  View& view = of(warp);
  const Semantics semantics = fence.ordering.semantics;
  const unsigned reach = reach_of(fence.ordering.scope);
  const std::array sc{&block_of(warp).sc_fences, &state_of(warp).sc_fences, &sc_fences_};
  for (unsigned i = 0; i <= reach; ++i) {
    if (acquires(semantics)) view.known |= view.observed[i];
    if (semantics == Semantics::kSc) view.known |= *sc[i];
  }
  for (unsigned i = 0; i <= reach; ++i) {
    if (releases(semantics)) view.fenced[i] |= view.known;
    if (semantics == Semantics::kSc) *sc[i] |= view.known;
  }
}

void Views::mbarrier_used(const Warp& warp, const Op& /*op*/, const MbarrierAction& action,
                          const Mbarrier& barrier) {
  RecentSet& carried = state_of(warp).mbarriers[action.address];
  if (action.kind == MbarrierAction::Kind::kUpdate) {
    const unsigned apart = shared_rank(action.address) == warp.block().rank() ? 0 : 1;
    carried |= release(warp, action.ordering).known[apart];
    carried |= of(warp).heeded;
  } else if (action.kind == MbarrierAction::Kind::kTest && barrier.phase % 2 != action.parity) {
    observe(warp, action.ordering, true, {Home::of(warp), {carried}});
  }
}

void Views::arrived(const Warp& warp, const Op& /*op*/, const BarrierArrival& arrival) {
  const View& view = of(warp);
  if (arrival.barrier != BarrierArrival::kCluster) {
    block_of(warp).barriers[arrival.barrier] |= view;
  } else if (arrival.releases) {
    state_of(warp).barrier |= view;
  } else {
    block_of(warp).cluster_barrier |= view.fenced[0];
    state_of(warp).barrier.known |= view.fenced[1];
  }
}

void Views::barrier_completed(const Block& block, unsigned barrier) {
  BlockState& state = block_of(block.warps().front());
  const View& joined = state.barriers[barrier] |= state.exited;
  for (const Warp& warp : block.warps()) {
    if (block.barrier(barrier).holds(warp)) of(warp) |= joined;
  }
}

void Views::passed_cluster_barrier(const Warp& warp) {
  of(warp) |= state_of(warp).barrier;
  of(warp).known |= block_of(warp).cluster_barrier;
}

}  // namespace gpusim::weak
