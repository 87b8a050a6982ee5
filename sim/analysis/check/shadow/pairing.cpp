#include "sim/analysis/check/shadow/pairing.h"

#include <algorithm>

#include "sim/analysis/check/access/under_way.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

// Whether the probe follows `earlier`, an operation of its own warp, with no wait between them.
bool keeps_program_order(const Probe& probe, const Record& earlier) {
  if (earlier.wait_queue == 0) return !earlier.asynchronous;
  const Record& later = probe.record;
  if (!earlier.asynchronous) return !later.asynchronous || later.writes();
  return (earlier.wait_queue &
          wait_queues_that(probe.warp.kernel(), *later.op, &WaitQueue::accesses_in_order)) != 0;
}

// Whether every lane's two addresses lie the same distance apart. The assembler may then see that
// they differ, and swap the accesses.
bool is_constant_shift(const Record& first, const Record& second) {
  const LaneMask both = first.lanes & second.lanes;
  if (lane_count(both) < 2) return false;
  const auto distance = [&](unsigned lane) {
    return second.base + second.shape->offset(lane) - first.base - first.shape->offset(lane);
  };
  const std::uint64_t shift = distance(lowest_lane(both));
  for (const unsigned lane : EachLane(both)) {
    if (distance(lane) != shift) return false;
  }
  return shift != 0;
}

// ptxas makes a relaxed store of st.cg and of st.wt.
bool polls_uncached_store(const Kernel& kernel, const Record& poll, const Record& store) {
  return store.is_plain_store() && kernel.traits_of(*store.op).skips_cache &&
         !in_window(store.base, kSharedWindow) && !poll.writes() && poll.scope >= Scope::kDevice &&
         CodeGraph::of(kernel).is_awaited(kernel.pc_of(*poll.op));
}

// The order that the machine code gives to `lanes` of `earlier`, where the manual gives none.
std::optional<Conflict::Problem> order_in_practice(const Probe& probe, const Record& earlier,
                                                   LaneMask lanes) {
  using Problem = Conflict::Problem;
  const Record& later = probe.record;
  const Kernel& kernel = probe.warp.kernel();
  if (kernel.hardware.lockstep) return std::nullopt;
  if (earlier.tensor != TensorAction::kNone) {
    const bool is_used =
        earlier.tensor == TensorAction::kLoad &&
        known_lanes(probe.view.known[kExecuted].own,
                    probe.cluster.tensors().use_of_load(earlier.warp, earlier.done.epoch)) != 0;
    return is_used ? std::optional(Problem::kOnlyUsed) : std::nullopt;
  }
  const bool published = probe.knows(kPublished, earlier, lanes);
  if (probe.knows(kInPractice, earlier, lanes))
    return published ? Problem::kOnlyPublished : Problem::kOnlyMet;
  const bool skips_cache = !later.writes() && kernel.traits_of(*later.op).skips_cache;
  if (published && skips_cache) return Problem::kOnlyPublished;
  const bool is_cached =
      later.is_ordinary() && !later.scope && !skips_cache && !in_window(later.base, kSharedWindow);
  if (earlier.asynchronous && !is_cached && probe.knows(kExecuted, earlier, lanes))
    return Problem::kUnacquiredCopy;
  if (earlier.is_ordinary() && !earlier.writes() && probe.knows(kFlagged, earlier, lanes) &&
      CodeGraph::of(kernel).is_used_before_flags(kernel.pc_of(*earlier.op))) {
    return Problem::kOnlyUsed;
  }
  if ((earlier.restores && !later.writes()) || (later.restores && !earlier.writes()))
    return Problem::kRestored;
  if (polls_uncached_store(kernel, earlier, later) || polls_uncached_store(kernel, later, earlier))
    return Problem::kUncachedFlag;
  return std::nullopt;
}

// A loop that polls repeats its other loads too, until the values agree.
Exchange exchange_in_earnest(const Kernel& kernel, const Record& read) {
  const bool may_acquire = kernel.hardware.lockstep && !kernel.traits_of(*read.op).is_volatile;
  return may_acquire || CodeGraph::of(kernel).is_beside_poll(kernel.pc_of(*read.op))
             ? Exchange::kData
             : Exchange::kMissedBarrier;
}

// Whether a thread of the probe's block has read a flag that publishes `write`. A kernel with no
// strong load does not hand that on at its barriers.
bool block_has_heard_of(const Probe& probe, const Record& write) {
  for (const Warp& warp : probe.warp.block().warps()) {
    for (const View& view : probe.cluster.of(warp.index_in_cluster()).views()) {
      for (const Knowledge& seen : view.observed) {
        if ((probe.known_lanes(seen, kVisible, write) |
             probe.known_lanes(seen, kPublished, write)) != 0)
          return true;
      }
    }
  }
  return false;
}

// Cooperative groups end a collective with a load of the warp's word by all lanes, and start the
// next with a shuffle or a vote and a store to that word. In the machine code the lanes converge in
// between, and the storing lane's own load, at the same address, keeps the two in order.
bool reuses_toolkit_scratch(const Probe& probe, const Record& load, const Pairing& open) {
  const Kernel& kernel = probe.warp.kernel();
  const Record& store = probe.record;
  const auto is_toolkits = [&](const Record& one) {
    return kernel.origin_of(*one.op).author != Author::kUser;
  };
  const bool is_scratch =
      is_toolkit_scratch(kernel, store) ||
      (in_window(store.base, kSharedWindow) && is_toolkits(load) && is_toolkits(store));
  const bool is_one_word =
      load.shape && load.lanes_touching(store.base / kWordBytes, kWholeWord) == load.lanes;
  return is_scratch && is_one_word && (open.later & ~load.lanes) == 0 &&
         std::ranges::any_of(probe.meetings, [&](const WarpOrder::Met& met) {
           return (load.lanes & ~met.lanes) == 0 && met.epoch >= load.done.epoch;
         });
}

}  // namespace

bool is_under_way(const Probe& probe, const Record& earlier) {
  const Record& later = probe.record;
  // Only a release orders two clusters, and that finishes what came before it.
  if (earlier.cluster != later.cluster) return false;
  const auto knows = [&probe](Moment moment) {
    const Knowledge& known = probe.view.known;
    return moment.actor == probe.order.actor() ||
           (known[kExecuted].known_lanes(moment.actor, moment.epoch) |
            known[kInPractice].known_lanes(moment.actor, moment.epoch)) != 0;
  };
  return is_under_way(probe.warp.kernel(), probe.cluster, earlier, later.rank, knows,
                      earlier.warp == later.warp ? later.op : nullptr);
}

bool ordered_within_warp(const Probe& probe, const Record& earlier, Plane plane) {
  const Record& later = probe.record;
  const bool same_warp = earlier.cluster == later.cluster && earlier.warp == later.warp;
  if (earlier.whole_warp) {
    const LaneMask known = probe.known_lanes(probe.view.known, plane, earlier);
    return (same_warp && keeps_program_order(probe, earlier)) ||
           (known & first_lanes(probe.warp.width())) != 0;
  }
  // Program order is enough if each lane accesses the same bytes as it did before.
  return repeats_lanes(later, earlier) &&
         (earlier.lanes & ~probe.order.own_lanes(earlier.done.actor, earlier.done.epoch)) == 0;
}

Exchange exchange_of(const Probe& probe, const Record& earlier) {
  const Record& later = probe.record;
  if (!earlier.relaxed_data || !later.relaxed_data) return Exchange::kNone;
  if (earlier.writes() == later.writes()) {
    return later.signs.collects && earlier.accumulates &&
                   earlier.place_in_code() != later.place_in_code() &&
                   !block_has_heard_of(probe, earlier)
               ? Exchange::kValueOnly
               : Exchange::kNone;
  }
  const Kernel& kernel = probe.warp.kernel();
  const Record& write = earlier.writes() ? earlier : later;
  const Record& read = earlier.writes() ? later : earlier;
  const bool is_volatile = kernel.traits_of(*read.op).is_volatile;
  // Threads that have barriers to order their accesses, as shared memory needs for its first
  // values.
  const bool are_near = in_window(read.base, kSharedWindow) ||
                        (earlier.home() == later.home() &&
                         probe.view.known[kExecuted].known_lanes(earlier.warp, 1) != 0);
  const bool may_be_flag = write.kind == AccessKind::kAtomic || write.follows_fence;
  if (!write.accumulates && earlier.writes() && probe.flag_after(earlier) != nullptr)
    return may_be_flag ? Exchange::kData : exchange_in_earnest(kernel, read);
  if (write.kind == AccessKind::kAtomic && !write.accumulates) return Exchange::kNone;
  if (may_be_flag) {
    return read.signs.takes_value && (are_near || read.signs.follows_flag) ? Exchange::kValueOnly
                                                                           : Exchange::kNone;
  }
  if (kernel.hardware.lockstep && !is_volatile) return Exchange::kNone;
  if (are_near) return exchange_in_earnest(kernel, read);
  // Blocks that share relaxed words of global memory and nothing else mean them to be unordered.
  return is_volatile ? Exchange::kData : Exchange::kNone;
}

Pairing unordered_lanes(const Probe& probe, const Record& earlier, std::uint64_t word,
                        ByteMask bytes, Plane plane) {
  const Record& later = probe.record;
  if (ordered_within_warp(probe, earlier, plane)) return {};
  LaneMask known = probe.known_lanes(probe.view.known, plane, earlier);
  if (morally_strong(earlier, later)) {
    if (ordered_within_warp(probe, earlier, kPublished)) return {};
    known |= probe.known_lanes(probe.view.known, kPublished, earlier);
    // A kernel with no strong load keeps what its atomics have seen here alone.
    for (const Knowledge& seen : probe.view.observed)
      known |= probe.known_lanes(seen, kVisible, earlier);
  }
  if ((earlier.lanes & ~known) == 0) return {};

  const bool same_warp = earlier.cluster == later.cluster && earlier.warp == later.warp;
  const LaneMask own =
      same_warp ? probe.order.own_lanes(earlier.done.actor, earlier.done.epoch) : 0;
  // Accesses of whole words have the same lanes in every byte.
  const bool whole_words = (!earlier.shape || earlier.shape->bytes() % kWordBytes == 0) &&
                           (!later.shape || later.shape->bytes() % kWordBytes == 0);
  Pairing open;
  for (ByteMask rest = bytes, part = 0; rest != 0; rest &= ~part) {
    const auto byte = static_cast<ByteMask>(rest & -rest);
    part = whole_words ? rest : byte;
    const LaneMask theirs = earlier.lanes_touching(word, byte);
    LaneMask mine = later.lanes_touching(word, byte) & probe.view.lanes;
    LaneMask unknown = theirs & ~known;
    // Lanes that stored to one byte together stored one value, or have been reported. To a reader,
    // any of them will do.
    const bool any_will_do = earlier.is_plain_store() && !later.writes();
    if (any_will_do && unknown != theirs) continue;
    if (any_will_do || lane_count(unknown) == 1) mine &= ~(unknown & own);
    if (lane_count(mine) == 1) unknown &= ~(mine & own);
    if (unknown == 0 || mine == 0) continue;
    open = {open.earlier | unknown, open.later | mine, static_cast<ByteMask>(open.bytes | part)};
  }
  return open;
}

Conflict::Problem problem_of(const Probe& probe, const Record& earlier, const Pairing& open) {
  const Record& later = probe.record;
  const Kernel& kernel = probe.warp.kernel();
  if (const auto problem = order_in_practice(probe, earlier, open.earlier)) return *problem;
  const bool one_warp = earlier.cluster == later.cluster && earlier.warp == later.warp &&
                        earlier.is_ordinary() && later.is_ordinary();
  if (morally_strong(earlier, later)) {
    const unsigned lane = lowest_lane(open.earlier);
    const auto address_in = [&](const Record& one) { return one.base + one.shape->offset(lane); };
    if (one_warp && later.signs.collides && !earlier.writes() && has_lane(later.lanes, lane) &&
        address_in(earlier) == address_in(later) &&
        CodeGraph::of(kernel).depends(kernel.pc_of(*later.op), kernel.pc_of(*earlier.op))) {
      return Conflict::Problem::kLostUpdate;
    }
    if (one_warp && (earlier.lanes & later.lanes) != 0) return Conflict::Problem::kInStep;
    return wipes_out(earlier, later) || wipes_out(later, earlier) ? Conflict::Problem::kLostWrite
                                                                  : Conflict::Problem::kStale;
  }
  if (!one_warp || earlier.writes()) return Conflict::Problem::kUnordered;
  if (reuses_toolkit_scratch(probe, earlier, open)) return Conflict::Problem::kInStep;
  // A tile program's warps make each access to global memory together, and in the assembler's
  // order.
  const bool is_converged = kernel.is_tile_program && !in_window(earlier.base, kSharedWindow);
  if (is_converged && !is_constant_shift(earlier, later)) return Conflict::Problem::kInStep;
  // A load is one instruction for all its lanes, so it is over once one of them has its result.
  const bool after_the_load =
      (is_converged || (open.later & ~earlier.lanes) == 0) &&
      CodeGraph::of(kernel).depends(kernel.pc_of(*later.op), kernel.pc_of(*earlier.op));
  return after_the_load ? Conflict::Problem::kInStep : Conflict::Problem::kUnordered;
}

}  // namespace gpusim::check
