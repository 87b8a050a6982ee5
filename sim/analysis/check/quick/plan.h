// How much care a launch's quick pass takes, and the setbacks that call for more.
#pragma once

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <cstdint>

#include "sim/core/machine/kernel.h"

namespace gpusim::check {

enum class Care : std::uint8_t {
  kGuess,      ///< As kClaims, but what seems to be an input is claimed as a whole.
  kClaims,     ///< As kStamps, but accesses that seem to need no stamps get none.
  kStamps,     ///< See stamps.h.
  kHistories,  ///< The race check's.
};

/// Thrown when the plan cannot show an access to be harmless. It names what might.
struct Setback {
  enum class Remedy : std::uint8_t {
    kStampPhase,  ///< In shared memory, after the barrier at `where`.
    kSharedHistories,
    kClaimReads,  ///< Of the allocation at `where`, as for the next two.
    kStampAllocation,
    kAllocationHistories,
    kOneThread,
    kFullPassOnce,
    kFullPass,
  };

  Remedy remedy = Remedy::kFullPass;
  std::uint64_t where = 0;
};

struct Plan {
  Care shared = Care::kGuess;
  boost::container::flat_set<Pc> stamped_phases;
  boost::container::flat_map<std::uint64_t, Care> allocations;  ///< By address.
  Care others = Care::kGuess;
  /// One listener hears of all clusters, and keeps the clocks between them.
  bool is_serial = false;

  bool has_clocks() const { return is_serial || shared == Care::kHistories; }
  Care care_of(std::uint64_t allocation) const {
    const auto found = allocations.find(allocation);
    return found != allocations.end() ? std::max(found->second, others) : others;
  }

  /// False if it takes the full pass.
  bool amend(const Setback& setback);
};

}  // namespace gpusim::check
