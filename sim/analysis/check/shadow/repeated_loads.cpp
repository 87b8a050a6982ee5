#include "sim/analysis/check/shadow/repeated_loads.h"

#include <algorithm>

namespace gpusim::check {

bool RepeatedLoads::Activity::stored(std::uint16_t warp, LaneMask lanes,
                                     const LoadSinks& sinks) const {
  return std::any_of(sinks.stores.begin(), sinks.stores.end(), [&](const Op* store) {
    const auto found = executed.find({warp, store});
    return found != executed.end() && (found->second & lanes) != 0;
  });
}

void RepeatedLoads::accessed(const Record& record) {
  const std::span<const Run> runs = record.shape->runs();
  // Of loads, only those of one number can be the test before an exchange.
  if (!record.writes() && (runs.size() > 1 || runs.front().count > 2)) return;
  clusters_[record.cluster].executed[{record.warp, record.op}] |= record.lanes;
}

bool RepeatedLoads::takes_over(const Probe& probe, const Conflict& conflict) {
  const bool reads_first = probe.record.writes();
  const Record& read = reads_first ? conflict.earlier : probe.record;
  const Record& write = reads_first ? probe.record : conflict.earlier;
  if (read.writes() || read.scope || !read.is_ordinary() || !write.is_ordinary() ||
      read.cluster != write.cluster || in_window(conflict.address, kSharedWindow)) {
    return false;
  }
  const Kernel& kernel = probe.warp.kernel();
  Activity& activity = clusters_[read.cluster];
  const auto as = [&](Conflict::Problem problem) {
    return Conflict{problem, conflict.earlier, conflict.earlier_lanes, conflict.lanes,
                    conflict.address};
  };
  if (kernel.traits_of(*write.op).overwrites && read.op < write.op &&
      activity.executed.contains({write.warp, read.op})) {
    report(findings_, probe, as(Conflict::Problem::kTestedThenSet));
    return true;
  }

  const auto [known, is_new] = sinks_.try_emplace(read.op);
  if (is_new) known->second = sinks_of(kernel, *read.op);
  if (!known->second) return false;
  const LoadSinks& sinks = *known->second;
  const LaneMask writers = read.warp == write.warp ? conflict.lanes : 0;
  const LaneMask own_lanes = reads_first ? conflict.earlier_lanes & ~writers : conflict.lanes;
  // An exchange needs the value, so it is too late for a later store of the warp to change that.
  const bool exchanged_first =
      writers != 0 && reads_first && read.op < sinks.exchange && sinks.exchange < write.op;
  const bool spreads = sinks.exchange != nullptr && !exchanged_first;
  const LaneMask lanes = spreads || kernel.hardware.lockstep ? ~LaneMask{0} : own_lanes;
  if (activity.stored(read.warp, lanes, sinks)) return false;

  const auto [suspect, is_first] = activity.suspects.try_emplace({{read.warp, read.op}, write.op});
  if (is_first) {
    suspect->second = {&sinks, 0, postponed_report(probe, conflict),
                       postponed_report(probe, as(Conflict::Problem::kUnusedRead))};
  }
  suspect->second.lanes |= lanes;
  return true;
}

void RepeatedLoads::cluster_finished(ClusterId cluster) {
  const auto finished = clusters_.extract(cluster);
  if (finished.empty()) return;
  for (const auto& [key, suspect] : finished.mapped().suspects) {
    const bool used = finished.mapped().stored(key.first.first, suspect.lanes, *suspect.sinks);
    (used ? suspect.if_used : suspect.if_unused)(findings_);
  }
}

}  // namespace gpusim::check
