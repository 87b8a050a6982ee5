#include "sim/analysis/check/order/cluster_order.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gpusim::check {

ClusterOrder::ClusterOrder(const Cluster& cluster)
    : met_at(cluster.size()),
      id_(index_of(cluster.position(), cluster.launch().clusters())),
      blocks_(cluster.size()),
      signals_(cluster.launch().kernel, cluster.size(), cluster.launch().block_warps()) {
  const Kernel& kernel = cluster.launch().kernel;
  warps_.reserve(cluster.size() * cluster.launch().block_warps());
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    for (const Warp& warp : cluster.block(rank).warps()) {
      warps_.emplace_back(Home{id_, rank}, warp.index_in_cluster(), warp.live(), kernel);
    }
  }
  next_actor_ = warps_.size();
  for (std::size_t i = 0; i < warps_.size() && !kernel.wait_queues.empty(); ++i) {
    counters_.emplace_back(kernel, next_actor_);
    next_actor_ += kernel.wait_queues.size();
  }
}

void ClusterOrder::warp_exited(const Warp& warp) {
  blocks_[warp.block().rank()].exited.ungathered.push_back(warp.index_in_cluster());
  signals_.fenced(of(warp));
}

const Knowledge& ClusterOrder::known_at_exits(const BlockOrder& block) const {
  for (const Actor warp : block.exited.ungathered)
    warps_[warp].add_past(block.exited.known, kAllLanes);
  block.exited.ungathered.clear();
  return block.exited.known;
}

Clock ClusterOrder::at_exit(unsigned rank) const {
  const Knowledge& known = known_at_exits(blocks_[rank]);
  return {join(known[kExecuted].own, known[kInPractice].own)};
}

bool ClusterOrder::knows_of_block(const WarpOrder& warp, LaneMask lanes, unsigned rank) const {
  const Actor warps = warps_.size() / blocks_.size();
  for (const View& view : warp.views()) {
    for (Actor peer = rank * warps; peer < (rank + 1) * warps && (view.lanes & lanes) != 0;
         ++peer) {
      if (view.known[kExecuted].known_lanes(peer, 1) != 0) return true;
    }
  }
  return false;
}

void ClusterOrder::synchronize_lanes(const Warp& warp, LaneMask lanes) {
  of(warp).synchronize(lanes);
}

// Threads that have exited count as having arrived, at this barrier and the cluster's.
void ClusterOrder::arrive(const Warp& warp, const Op& op, const BarrierArrival& arrival) {
  if (arrival.barrier == BarrierArrival::kCluster) {
    WarpOrder& order = of(warp);
    arrival.releases ? signals_.fenced(order) : signals_.signalled(order, op, kAllLanes);
    if (arrival.releases) return order.release_into(cluster_arrived_);
    if (warp.kernel().hardware.lockstep) return;  // Another wave has signalled for it.
    const Ordering relaxed{Semantics::kRelaxed, Scope::kCluster};
    const Publication fenced = strong_write(order, kAllLanes, relaxed);
    cluster_arrived_.add(fenced.by_scope[scope_index(Scope::kCluster)]);
    blocks_[warp.block().rank()].cluster_arrived.add(fenced.by_scope[scope_index(Scope::kBlock)]);
    return cluster_arrived_.add(order.release(kAllLanes), kRelaxedPlanes);
  }
  if (!arrival.releases) return;
  signals_.signalled(of(warp), op, kAllLanes);
  Barrier& barrier = blocks_[warp.block().rank()].barriers[arrival.barrier];
  of(warp).release_into(barrier.arrived);
  barrier.whole_block =
      arrival.warps.value_or(warp.block().warps().size()) == warp.block().warps().size();
  if (arrival.waits) barrier.waiters.push_back(warp.index_in_cluster());
  if (warp.kernel().hardware.lockstep) barrier.arrived_in_cache.gather(of(warp));
}

bool ClusterOrder::complete_barrier(const Block& block, unsigned number) {
  if (number >= Block::kBarriers) return false;
  BlockOrder& order = blocks_[block.rank()];
  Barrier& barrier = order.barriers[number];
  if (barrier.whole_block) {
    barrier.arrived.add(known_at_exits(order));
    signals_.block_met(block.rank());
  }
  barrier.completed_in_cache = std::exchange(barrier.arrived_in_cache, {});
  for (const Actor waiter : barrier.waiters) {
    warps_[waiter].catch_up(kAllLanes, barrier.arrived);
    barrier.completed_in_cache.hand_to(warps_[waiter]);
  }
  const bool all_met =
      barrier.whole_block && barrier.waiters.size() == block.live_warps() &&
      std::none_of(counters_.begin(), counters_.end(), std::mem_fn(&Counters::has_unwaited_access));
  barrier.completed = std::exchange(barrier.arrived, {});
  barrier.waiters.clear();
  return all_met;
}

void ClusterOrder::pass_barrier(const Warp& warp, unsigned number) {
  const Barrier& barrier = blocks_[warp.block().rank()].barriers[number];
  of(warp).acquire(kAllLanes, barrier.completed);
  barrier.completed_in_cache.hand_to(of(warp));
}

void ClusterOrder::CacheState::gather(const WarpOrder& wave) {
  const View& view = wave.views().front();
  const View::Fenced& fence = view.fenced[scope_index(Scope::kDevice)];
  if (fence.epoch != 0)
    written_back.add(fence.known.with_event(wave.actor(), kAllLanes, fence.epoch));
  observed.add(view.observed[scope_index(Scope::kDevice)]);
}

void ClusterOrder::CacheState::hand_to(WarpOrder& wave) const {
  if (written_back.empty() && observed.empty()) return;
  wave.update(kAllLanes, [&](View& view) {
    view.fenced[scope_index(Scope::kDevice)].known.add(written_back);
    view.observed[scope_index(Scope::kDevice)].add(observed);
  });
}

void ClusterOrder::complete_cluster_barrier() {
  for (BlockOrder& block : blocks_) {
    cluster_arrived_.add(known_at_exits(block));
    block.cluster_completed = std::exchange(block.cluster_arrived, {});
  }
  for (unsigned rank = 0; rank < blocks_.size(); ++rank) signals_.block_met(rank);
  cluster_completed_ = std::exchange(cluster_arrived_, {});
}

void ClusterOrder::pass_cluster_barrier(const Warp& warp) {
  of(warp).acquire(kAllLanes, cluster_completed_);
  of(warp).acquire(kAllLanes, blocks_[warp.block().rank()].cluster_completed);
}

void ClusterOrder::fence(const Warp& warp, LaneMask lanes, const Fence& fence) {
  WarpOrder& order = of(warp);
  const bool waits_for_accesses =
      fence.proxy == Proxy::kGeneric
          ? !fence.only_mbarrier_init && releases(fence.ordering.semantics)
          : fence.proxy != Proxy::kTensorMap;
  if (waits_for_accesses) signals_.fenced(order);
  if (fence.proxy == Proxy::kGeneric) {
    if (waits_for_accesses) has_system_fence = fence.ordering.scope == Scope::kSystem;
    // An mbarrier's init only has to be over before its use, which a relaxed arrival shows anyway.
    if (!fence.only_mbarrier_init) thread_fence(order, lanes, fence.ordering);
    if (fence.follows == 0) return;
    const Knowledge issued = counters(warp).all_issued(fence.follows);
    order.update(lanes, [&](View& view) {
      view.fenced[scope_index(fence.ordering.scope)].known.add(issued);
    });
  } else if (fence.proxy == Proxy::kTensorMap) {
    if (fence.ordering.semantics == Semantics::kAcquire)
      return acquire_tensor_map(order, lanes, fence.address);
    proxy_fence(order, lanes, {kMapsReleased});
  } else if (fence.space == Space::kGeneric) {
    proxy_fence(order, lanes, {kAsyncShared, kAsyncGlobal});
  } else if (const unsigned rank = order.home().rank; fence.space == Space::kShared &&
                                                      blocks_.size() > 1 &&
                                                      !has_lane(visited_blocks, rank)) {
    // This fence is for the block's own memory, which other blocks' warps have not touched.
    const Actor warps = warps_.size() / blocks_.size();
    proxy_fence(order, lanes, {kAsyncShared},
                {{0, rank * warps}, {(rank + 1) * warps, warps_.size()}});
  } else {
    proxy_fence(order, lanes, {is_shared(fence.space) ? kAsyncShared : kAsyncGlobal});
  }
}

void ClusterOrder::acquire_tensor_map(WarpOrder& warp, LaneMask lanes, std::uint64_t address) {
  std::vector<MapAcquire>& acquires = blocks_[warp.home().rank].map_acquires[address];
  for (const View& view : warp.views()) {
    if ((view.lanes & lanes) == 0) continue;
    const Clock& released = view.known[kMapsReleased];
    // A repeated acquire needs no entry: a thread that is ordered after it is after the first too.
    const auto same = std::find_if(acquires.rbegin(), acquires.rend(), [&](const MapAcquire& one) {
      return one.moment.actor == warp.actor();
    });
    if (same != acquires.rend() && same->released == released &&
        (same->moment.epoch == warp.epoch() || (same->lanes & view.lanes & lanes) != 0)) {
      same->lanes |= view.lanes & lanes;
      continue;
    }
    acquires.push_back({{warp.actor(), warp.epoch()}, view.lanes & lanes, released});
  }
}

LaneMask ClusterOrder::tensor_map_fenced(const WarpOrder& user, const View& view,
                                         std::uint64_t address, ClusterId cluster, Moment write,
                                         LaneMask lanes) const {
  const auto& acquires = blocks_[user.home().rank].map_acquires;
  const auto found = acquires.find(address);
  if (found == acquires.end()) return 0;
  LaneMask fenced = 0;
  for (auto at = found->second.rbegin(); at != found->second.rend() && (lanes & ~fenced) != 0;
       ++at) {
    const MapAcquire& acquire = *at;
    const LaneMask before_use =
        view.known[kExecuted].known_lanes(acquire.moment.actor, acquire.moment.epoch) |
        (acquire.moment.actor == user.actor() ? view.lanes : 0);
    if ((before_use & acquire.lanes) == 0) continue;
    fenced |= cluster == id_ ? acquire.released.known_lanes(write.actor, write.epoch)
                             : acquire.released.known_lanes(cluster, write.actor, write.epoch);
  }
  return fenced;
}

MbarrierOrder& ClusterOrder::mbarrier(std::uint64_t address) {
  const auto entry = mbarriers_.try_emplace(address, next_actor_, Home{id_, shared_rank(address)});
  if (entry.second) ++next_actor_;
  return entry.first->second;
}

bool ClusterOrder::has_reached(unsigned rank, Moment moment, const SignalLog::Knows& knows) const {
  return std::any_of(mbarriers_.begin(), mbarriers_.end(), [&](const auto& entry) {
    return entry.second.home().rank == rank && entry.second.has_told_of(moment, knows);
  });
}

GroupProgress& ClusterOrder::queue(const Warp& warp, GroupQueue queue) {
  std::optional<GroupProgress>& progress = of(warp).queue(queue);
  if (progress) return *progress;
  if (queue != GroupQueue::kMatrix) {
    next_actor_ += 2;
    return progress.emplace(next_actor_ - 2, next_actor_ - 1);
  }
  // The warps of a group issue the same products, so their numbers agree and one wait serves all.
  const auto entry = matrix_actors_.try_emplace(
      warp.index_in_cluster() - warp.index() % kWarpsPerGroup, next_actor_);
  if (entry.second) ++next_actor_;
  return progress.emplace(entry.first->second, entry.first->second);
}

void ClusterOrder::issued_product(const Warp& warp, const Op& op) {
  // The accumulators come first, and then A.
  const std::span<const RegisterUse> uses = warp.kernel().uses_of(op);
  if (std::partition_point(uses.begin(), uses.end(), std::mem_fn(&RegisterUse::writes))->is_address)
    return;
  const GroupProgress& progress = queue(warp, GroupQueue::kMatrix);
  before_products_[{progress.actor(Completion::kSourceRead), progress.issued()}].add(
      of(warp).release(kAllLanes), kRelaxedPlanes);
}

void ClusterOrder::wait(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
                        std::uint32_t allowed_pending, Completion completion) {
  GroupProgress& progress = this->queue(warp, queue);
  progress.wait(op, lanes, allowed_pending, completion);
  if (queue != GroupQueue::kMatrix) return;
  signals_.waited_for_products(of(warp));
  of(warp).end_epoch();
  of(warp).meet(lanes);
  const Actor group = progress.actor(completion);
  auto latest = before_products_.upper_bound({group, progress.waited_by(0)});
  if (latest != before_products_.begin() && (--latest)->first.first == group) {
    of(warp).acquire(lanes, latest->second);
    // The warps of a group commit together, so none is many products behind.
    constexpr Epoch kKept = 256;
    const Epoch oldest = latest->first.second - std::min(latest->first.second, kKept);
    before_products_.erase(before_products_.lower_bound({group, 0}),
                           before_products_.lower_bound({group, oldest}));
  }
  of(warp).learn(lanes, {group, progress.waited_by(0)});
}

}  // namespace gpusim::check
