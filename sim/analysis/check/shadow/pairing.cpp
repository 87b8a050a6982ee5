#include "sim/analysis/check/shadow/pairing.h"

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

// The order that the machine code gives to `lanes` of `earlier`, where the manual gives none.
std::optional<Conflict::Problem> order_in_practice(const Probe& probe, const Record& earlier,
                                                   LaneMask lanes) {
  using Problem = Conflict::Problem;
  const Record& later = probe.record;
  const Kernel& kernel = probe.warp.kernel();
  if (kernel.hardware.lockstep) return std::nullopt;
  const bool published = probe.knows(kPublished, earlier, lanes);
  if (probe.knows(kInPractice, earlier, lanes))
    return published ? Problem::kOnlyPublished : Problem::kOnlyMet;
  const bool skips_cache = kernel.traits_of(*later.op).skips_cache;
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
  return std::nullopt;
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

bool exchange_data(const Probe& probe, const Record& earlier, bool in_shared) {
  const Record& later = probe.record;
  if (!earlier.relaxed_data || !later.relaxed_data || earlier.writes() == later.writes())
    return false;
  if (earlier.writes() && probe.flag_after(earlier) != nullptr) return true;
  const Record& write = earlier.writes() ? earlier : later;
  const Record& read = earlier.writes() ? later : earlier;
  if (write.kind == AccessKind::kAtomic || write.follows_fence) return false;
  // Blocks that share relaxed words of global memory and nothing else mean them to be unordered.
  return in_shared || probe.warp.kernel().traits_of(*read.op).is_volatile ||
         (earlier.home() == later.home() &&
          probe.view.known[kExecuted].known_lanes(earlier.warp, 1) != 0);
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
    if (one_warp && (earlier.lanes & later.lanes) != 0) return Conflict::Problem::kInStep;
    return earlier.writes() && later.writes() ? Conflict::Problem::kLostWrite
                                              : Conflict::Problem::kStale;
  }
  if (!one_warp || earlier.writes()) return Conflict::Problem::kUnordered;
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
