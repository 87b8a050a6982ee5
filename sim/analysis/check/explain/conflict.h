// Two accesses to the same bytes that are not ordered as they should be, and how to tell a user.
#pragma once

#include "sim/analysis/check/access/record.h"
#include "sim/analysis/check/findings/findings.h"

namespace gpusim::check {

/// The access that is being checked, for the lanes that share one view.
struct Probe {
  const Warp& warp;
  const ClusterOrder& cluster;
  const WarpOrder& order;
  const View& view;
  const Record& record;

  LaneMask known_lanes(const Knowledge& knowledge, Plane plane, const Record& earlier) const {
    const Clock& clock = knowledge[plane];
    return earlier.cluster == cluster.id()
               ? clock.known_lanes(earlier.done.actor, earlier.done.epoch)
               : clock.known_lanes(earlier.cluster, earlier.done.actor, earlier.done.epoch);
  }
};

struct Conflict {
  enum class Problem : std::uint8_t {
    kUnordered,
    kSameValue,         ///< Unordered, but the bytes do not change.
    kUnfenced,          ///< Ordered, but the proxies differ.
    kUnfencedAfterUse,  ///< As kUnfenced, for a write that has been read since.
    kUnusedRead,        ///< Unordered, but nothing depends on what was read.
    kTestedThenSet,     ///< Unordered, and the exchanging warp has made the same read.
  };

  Problem problem;
  const Record& earlier;
  LaneMask earlier_lanes;
  LaneMask lanes;
  std::uint64_t address;
};

void report(Findings& findings, const Probe& probe, const Conflict& conflict);

/// A call of report() that can be made after the probe and the conflict are gone.
using PostponedReport = std::function<void(Findings&)>;
PostponedReport postponed_report(const Probe& probe, const Conflict& conflict);

/// Where a recorded access came from.
Site site_of(const LaunchContext& launch, const Record& record, LaneMask lanes, std::string label);

}  // namespace gpusim::check
