// Pairs of accesses that are wrong even though they are ordered.
//
// A non-coherent load promises that the launch never writes its bytes, so the assembler may move it
// past any barrier. An mbarrier's bytes are opaque: data written over them ruins the barrier, and
// reading them gives no data. A barrier that is never used again may be overwritten once a wait has
// followed its last arrival, which until then can still land on the data.
#pragma once

#include <optional>

#include "sim/analysis/check/shadow/pairing.h"

namespace gpusim::check {

/// A quick test of two accesses, of which one writes. False if misuse_of() would find nothing.
inline bool may_be_misuse(const Probe& probe, const Record& earlier) {
  const Record& later = probe.record;
  if (earlier.noncoherent) return !repeats_lanes(later, earlier);
  if (earlier.role == Role::kData) return later.noncoherent || later.role == Role::kMbarrierUse;
  if (later.role != Role::kData) return false;
  return later.writes() ? earlier.updates_mbarrier : earlier.role == Role::kMbarrierInit;
}

struct Misuse {
  Conflict::Problem problem;
  Pairing lanes;
};

/// What is wrong with the probe in `bytes` of one word, given that it is ordered after `earlier`.
std::optional<Misuse> misuse_of(const Probe& probe, const Record& earlier, std::uint64_t word,
                                ByteMask bytes);

}  // namespace gpusim::check
