#include "sim/check/exit_check.h"

#include <fmt/format.h>

#include "sim/check/conflict.h"

namespace gpusim::check {
namespace {

constexpr Rule kExitDuringCopy{"exit-during-copy", FindingKind::kEarlyExit};
constexpr Rule kExitDuringRemoteAccess{"exit-during-remote-access", FindingKind::kEarlyExit};
constexpr Rule kExitDuringCpAsync{"exit-during-cp-async", FindingKind::kEarlyExit,
                                  Severity::kWarning};
constexpr Rule kUnstartedPeer{"unstarted-peer", FindingKind::kRace, Severity::kWarning};

std::string_view help_for(const Record& record, unsigned owner) {
  if (record.queue == GroupQueue::kCopy) return "execute cp.async.wait_all before the thread exits";
  if (record.queue)
    return "execute cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0 in the issuing "
           "thread before it exits";
  if (record.asynchronous && record.writes())
    return "some thread of that block must wait on the copy's mbarrier before it exits";
  return record.asynchronous && record.rank == owner
             ? "keep the block alive until the receiver has waited for the copy, for instance with "
               "a cluster barrier"
             : "end the kernel with a cluster barrier (cluster.sync()), after the last remote "
               "access";
}

}  // namespace

void ExitCheck::check_started(Findings& findings, const Warp& warp, const WarpOrder& order,
                              unsigned rank, const Record& record) {
  const unsigned warps = warp.cluster().launch().block_warps();
  for (const View& view : order.views()) {
    for (Actor peer = rank * warps; peer < (rank + 1) * warps && (view.lanes & record.lanes) != 0;
         ++peer) {
      if (view.known[kExecuted].known_lanes(peer, 1) != 0) return;
    }
  }
  findings.add(kUnstartedPeer, warp.kernel(), *record.op, *record.op, [&](Finding& finding) {
    finding.message = fmt::format(
        "nothing shows that block {} of the cluster has started when its shared memory is used",
        rank);
    finding.sites = {warp.site(*record.op, record.lanes, "this access")};
    finding.help = "execute a cluster barrier (cluster.sync()) before the first remote access";
  });
}

void ExitCheck::finish(Findings& findings, const Cluster& cluster,
                       const ClusterOrder& order) const {
  const LaunchContext& launch = cluster.launch();
  for (const auto& entry : latest_) {
    const unsigned owner = std::get<0>(entry.first);
    const Record& record = entry.second;
    const LaneMask known =
        order.at_exit(owner)[kExecuted].known_lanes(record.done.actor, record.done.epoch);
    if ((record.lanes & ~known) == 0) continue;
    const Rule& rule = !record.asynchronous                ? kExitDuringRemoteAccess
                       : record.queue == GroupQueue::kCopy ? kExitDuringCpAsync
                                                           : kExitDuringCopy;
    findings.add(rule, launch.kernel, *record.op, *record.op, [&](Finding& finding) {
      finding.message = fmt::format("block {} may exit while {} still {} its shared memory",
                                    describe(cluster.block(owner).position()),
                                    record.asynchronous ? "a copy" : "another block",
                                    record.role != Role::kData ? "uses"
                                    : record.writes()          ? "writes"
                                                               : "reads");
      finding.sites = {
          site_of(launch, record, record.lanes & ~known, "nothing orders the exit after this")};
      finding.help = help_for(record, owner);
    });
  }
}

}  // namespace gpusim::check
