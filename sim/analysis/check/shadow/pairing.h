// Whether one earlier access is ordered before the probe, the access that is being checked.
//
// It is if the probe's clock includes its `done` moment, or if program order covers it.
#pragma once

#include "sim/analysis/check/explain/conflict.h"

namespace gpusim::check {

/// The plane in which `earlier` has to be known to `later`, which conflicts with it. Even a load
/// needs a release before another block's store: without one, Hopper lets it see that store.
inline Plane plane_for(const Record& earlier, const Record& later) {
  // Nothing caches tensor memory, and each block of a pair reads its own shared memory.
  if (earlier.tensor != TensorAction::kNone ||
      (later.tensor != TensorAction::kNone && shared_rank(later.base) != later.rank &&
       (earlier.asynchronous || earlier.rank == shared_rank(later.base)))) {
    return kExecuted;
  }
  if (earlier.asynchronous) {
    const bool receives = earlier.writes() && earlier.wait_queue == 0 &&
                          later.kind != AccessKind::kWrite && later.role == Role::kData;
    return receives ? kVisible : kExecuted;
  }
  const bool needs_release =
      earlier.writes() || (later.is_ordinary() && later.home() != earlier.home());
  return earlier.is_ordinary() && needs_release ? kVisible : kExecuted;
}

/// Whether `later` needs a proxy fence after `earlier`.
inline bool crosses_proxies(const Record& earlier, const Record& later) {
  return later.proxy != Proxy::kGeneric && earlier.proxy == Proxy::kGeneric &&
         earlier.role == Role::kData;
}

/// Whether each lane of `later` accesses the bytes that it did in `earlier`, and no other lane
/// does.
inline bool repeats_lanes(const Record& later, const Record& earlier) {
  return earlier.cluster == later.cluster && earlier.warp == later.warp &&
         ((earlier.lanes == later.lanes && lane_count(later.lanes) == 1) ||
          (earlier.shape && earlier.shape == later.shape && earlier.base == later.base &&
           !earlier.shape->lanes_overlap()));
}

/// Whether `earlier` is ordered before the probe by program order, or because any lane of its warp
/// speaks for the rest.
bool ordered_within_warp(const Probe& probe, const Record& earlier, Plane plane);
/// True if all of `earlier` is ordered before all of the probe, which needs no look at addresses.
inline bool wholly_ordered(const Probe& probe, const Record& earlier, Plane plane) {
  return (earlier.lanes & ~probe.known_lanes(probe.view.known, plane, earlier)) == 0 ||
         ordered_within_warp(probe, earlier, plane);
}

/// How far a strong write and a strong read look like an exchange of data, which needs an order
/// after all. That says which uses of the value are errors.
enum class Exchange : std::uint8_t {
  kNone,           ///< A poll, a flag or a lock.
  kValueOnly,      ///< A sum or a word behind a fence. It may be tested at will.
  kData,           ///< It may decide whether something is done, but not what a result is.
  kMissedBarrier,  ///< It may only save work, as a flag for an early exit does.
};

/// For morally strong accesses.
Exchange exchange_of(const Probe& probe, const Record& earlier);

/// Whether `reset` wipes out what the morally strong `other` has written, if it comes second.
inline bool wipes_out(const Record& reset, const Record& other) {
  const bool is_rival_store = other.kind == AccessKind::kWrite && other.relaxed_data &&
                              !other.follows_fence && other.op != reset.op &&
                              other.home() == reset.home();
  return reset.resets && (other.accumulates || is_rival_store);
}

/// Whether the probe must be ordered after `earlier`, given that one of them writes.
inline bool needs_order(const Probe& probe, const Record& earlier) {
  const Record& later = probe.record;
  return !morally_strong(earlier, later) || exchange_of(probe, earlier) != Exchange::kNone ||
         wipes_out(earlier, later) || wipes_out(later, earlier);
}

/// The lanes of two accesses that meet in a word with no order between them.
struct Pairing {
  LaneMask earlier = 0;  ///< None if there is no conflict.
  LaneMask later = 0;
  ByteMask bytes = 0;
};

Pairing unordered_lanes(const Probe& probe, const Record& earlier, std::uint64_t word,
                        ByteMask bytes, Plane plane);

bool is_under_way(const Probe& probe, const Record& earlier);
/// Whether `earlier`, which is ordered before the probe, may not have finished for all that.
inline bool is_unfinished(const Probe& probe, const Record& earlier) {
  const Record& later = probe.record;
  const bool is_in_question = !earlier.writes() && !earlier.asynchronous &&
                              plane_for(earlier, later) == kExecuted &&
                              (earlier.home() != later.home() || crosses_proxies(earlier, later));
  return is_in_question && is_under_way(probe, earlier);
}

/// What is wrong with lanes that unordered_lanes() has found.
Conflict::Problem problem_of(const Probe& probe, const Record& earlier, const Pairing& open);

}  // namespace gpusim::check
