#include "tests/analysis/ordering/handover.h"

#include <algorithm>
#include <bit>

namespace gpusim::test::ordering {
namespace {

constexpr Order kRelaxed{Sem::kRelaxed, Scope::kSys};
constexpr int kNamedBarriers = 15;

}  // namespace

Scope Handover::scope_for(const Team& a, const Team& b) {
  const Scope any = dice_.pick({Scope::kCta, Scope::kCluster, Scope::kGpu, Scope::kSys});
  if (slips()) return std::min(any, Scope::kCluster);
  Scope needed = cluster_of(a) == cluster_of(b) ? Scope::kCluster : Scope::kGpu;
  if (a.block == b.block) needed = Scope::kCta;
  return dice_.one_in(3) ? std::max(any, needed) : needed;
}

void Handover::pass(const Team& from, const Team& to) {
  const bool same_cluster = cluster_of(from) == cluster_of(to);
  if (from == to) {
    gather(from);
  } else if (from.whole_warp() == to.whole_warp() && dice_.one_in(2)) {
    gather({from.block, from.warp, from.lanes | to.lanes});
  } else if (from.block == to.block && dice_.one_in(4)) {
    if (!slips()) writer_.block_barrier(from.block);
  } else if (from.block == to.block && from.warp != to.warp && named_barriers_ < kNamedBarriers &&
             dice_.one_in(3)) {
    const bool backwards = slips();
    writer_.named_barrier(backwards ? to : from, backwards ? from : to, ++named_barriers_,
                          dice_.one_in(3));
  } else if (same_cluster && program_.cluster_size > 1 && dice_.one_in(4)) {
    cluster_barrier(cluster_of(from));
  } else if (same_cluster && dice_.one_in(2)) {
    const Team arriving = dice_.one_in(2) ? from.leader() : from;
    if (arriving != from && from.lanes != kAllLanes && dice_.one_in(3)) {
      writer_.vote(from);
    } else if (arriving != from) {
      gather(from);
    }
    const Phase phase = next_phase(arriving, to);
    arrive(arriving, to, phase);
    wait(from, to, phase);
  } else {
    pass_by_flag(from, to);
  }
}

void Handover::pass_strong_data(const Team& from, const Team& to) {
  Flag flag = new_flag(Place::kGlobal);
  if (dice_.one_in(4)) {
    gather(from);
    raise(from.leader(), flag, Action::kStore, kRelaxed);
  } else {
    release(from, to, flag, scope_for(from, to));
  }
  writer_.poll(to, Action::kLoad, flag.place, {Sem::kRelaxed, scope_for(from, to)}, flag.value);
}

bool Handover::gather(const Team& team) {
  if (team == team.leader()) return true;
  if (slips()) return false;
  writer_.warp_barrier(dice_.one_in(4) ? team.whole_warp() : team);
  return true;
}

void Handover::cluster_barrier(int cluster) {
  const bool fenced = dice_.one_in(4);
  for (const Team& team : program_.cast) {
    if (fenced && cluster_of(team) == cluster) fence(team, Sem::kRelease, Scope::kCluster);
  }
  const Place barrier =
      writer_.cluster_arrive(cluster, fenced ? Sem::kRelaxed : sem_or_slip(Sem::kRelease));
  writer_.cluster_wait(cluster, barrier);
}

Phase Handover::next_phase(const Team& from, const Team& to) {
  // A wait counts if any lane of its warp has arrived, which docs/checks.md lists as a limit.
  const bool may_be_early = from == to || from.whole_warp() != to.whole_warp();
  const auto found = std::find_if(channels_.begin(), channels_.end(), [&](const Channel& channel) {
    return channel.from == from &&
           (channel.to == to || (may_be_early && channel.to.block == to.block));
  });
  if (found != channels_.end()) {
    const Phase phase{found->last.mbarrier, ++found->last.number};
    acknowledge(found->to, from);
    if (found->to == to) return phase;
    // A newcomer may pass two phases early, so that no later phase would be safe.
    if (!slips()) pass_by_flag(from, to);
    channels_.erase(found);
    return phase;
  }
  const Phase phase{writer_.new_mbarrier(to.block, std::popcount(from.lanes)), 0};
  if (may_be_early && dice_.one_in(8)) {  // Nobody waits for the first phase.
    writer_.arrive(from, phase, {Sem::kRelaxed, Scope::kCluster});
    writer_.warp_barrier(from);
    if (!slips()) pass_by_flag(from, to);
    return {phase.mbarrier, 1};
  }
  channels_.push_back({from, to, phase});
  return phase;
}

void Handover::arrive(const Team& from, const Team& to, const Phase& phase, int expected_bytes) {
  const bool fenced = dice_.one_in(4);
  if (fenced) fence(from, Sem::kRelease, scope_for(from, to));
  writer_.arrive(from, phase,
                 {fenced ? Sem::kRelaxed : sem_or_slip(Sem::kRelease),
                  std::min(scope_for(from, to), Scope::kCluster)},
                 expected_bytes);
}

void Handover::wait(const Team& from, const Team& to, const Phase& phase) {
  const bool fenced = dice_.one_in(4);
  writer_.wait(to, phase,
               {fenced ? Sem::kRelaxed : sem_or_slip(Sem::kAcquire),
                std::min(scope_for(from, to), Scope::kCluster)});
  if (fenced) fence(to, Sem::kAcquire, scope_for(from, to));
}

Handover::Flag Handover::new_flag(int memory) { return {{memory, kFlagsStart + 4 * flags_++, 4}}; }

// A flag must only grow, so where stores are involved each writer waits for its turn.
void Handover::raise(const Team& team, Flag& flag, Action action, Order order) {
  flag.stored |= action == Action::kStore;
  flag.narrow |= order.scope < Scope::kGpu;
  if (flag.stored && flag.value > 0)
    writer_.poll(team, Action::kLoad, flag.place, kRelaxed, flag.value);
  writer_.raise(team, action, flag.place, order, ++flag.value);
}

// Only one lane releases, or fences with no barrier before it: see the limits in docs/checks.md.
void Handover::release(const Team& from, const Team& to, Flag& flag, Scope scope) {
  const bool gathered = gather(from);
  const Action write = flag.value == 0 && dice_.one_in(3)
                           ? Action::kStore
                           : dice_.pick({Action::kAtomic, Action::kReduction});
  Sem sem = sem_or_slip(write == Action::kAtomic && dice_.one_in(2) ? Sem::kAcqRel : Sem::kRelease);
  if (dice_.one_in(3)) {
    fence(gathered && dice_.one_in(2) ? from : from.leader(), Sem::kRelease, scope_for(from, to));
    sem = write == Action::kStore && slips() ? Sem::kWeak : Sem::kRelaxed;
  }
  raise(from.leader(), flag, write, {sem, scope});
}

void Handover::acquire(const Team& from, const Team& to, const Flag& flag, Scope scope) {
  const Team poller = dice_.pick({to, to.leader()});
  const Action read = poller == to.leader() && dice_.one_in(4) ? Action::kAtomic : Action::kLoad;
  const bool later = dice_.one_in(3);
  Sem sem = later ? Sem::kRelaxed : sem_or_slip(Sem::kAcquire);
  // Plain polls take many steps to make way for another cluster.
  if (later && read == Action::kLoad && program_.blocks == program_.cluster_size && slips())
    sem = Sem::kWeak;
  writer_.poll(poller, read, flag.place, {sem, scope}, flag.value);
  if (later && dice_.one_in(4)) {
    writer_.poll(poller, Action::kLoad, flag.place, {Sem::kAcquire, scope}, flag.value);
  } else if (later) {
    fence(poller, Sem::kAcquire, scope_for(from, to));
  }
  if (poller != to && to.lanes != kAllLanes && !dice_.one_in(4)) {
    writer_.vote(to);
  } else if (poller != to) {
    gather(to);
  }
}

void Handover::pass_by_flag(const Team& from, const Team& to) {
  const bool shared = cluster_of(from) == cluster_of(to) && dice_.one_in(2);
  const bool reused = !shared && global_flag_ && dice_.one_in(2);
  Flag flag = reused ? *global_flag_
                     : new_flag(shared ? dice_.pick({from.block, to.block}) : Place::kGlobal);
  Team relay = dice_.one_in(4) ? dice_.pick_from(program_.cast).leader() : from.leader();
  if (shared && cluster_of(relay) != cluster_of(to)) relay = from.leader();
  const auto scope = [&] {
    const Scope direct = scope_for(from, to);
    return reused ? Scope::kGpu : std::max(direct, scope_for(from, relay));
  };

  release(from, to, flag, scope());
  if (relay != from.leader() || dice_.one_in(6)) {
    const bool stores = !reused && (relay == from.leader() ? dice_.one_in(2) : slips());
    raise(relay, flag, stores ? Action::kStore : dice_.pick({Action::kAtomic, Action::kReduction}),
          {Sem::kRelaxed, scope()});
  }
  acquire(from, to, flag, scope());
  // Longer chains through stores or narrow scopes run into limits that docs/checks.md lists.
  if (!shared && !flag.stored && !flag.narrow) global_flag_ = flag;
}

// Holds `to` back until all of `from` has got this far.
void Handover::acknowledge(const Team& from, const Team& to) {
  Flag flag = new_flag(Place::kGlobal);
  writer_.warp_barrier(from);
  raise(from.leader(), flag, Action::kStore, kRelaxed);
  writer_.poll(to, Action::kLoad, flag.place, kRelaxed, flag.value);
}

// It slips by being absent, facing the wrong way, or being in the wrong threads.
void Handover::fence(const Team& team, Sem sem, Scope scope) {
  if (!slips()) {
    writer_.fence(team, {dice_.pick({sem, Sem::kAcqRel}), scope}, dice_.one_in(4));
  } else if (dice_.one_in(2)) {
    writer_.fence(dice_.pick_from(program_.cast).leader(),
                  {dice_.pick({Sem::kAcquire, Sem::kRelease}), scope}, false);
  }
}

Sem Handover::sem_or_slip(Sem sem) { return slips() ? Sem::kRelaxed : sem; }

}  // namespace gpusim::test::ordering
