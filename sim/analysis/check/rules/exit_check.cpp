#include "sim/analysis/check/rules/exit_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/check/explain/conflict.h"

namespace gpusim::check {
namespace {

constexpr Rule kExitDuringCopy{"exit-during-copy", FindingKind::kEarlyExit};
constexpr Rule kExitDuringRemoteAccess{"exit-during-remote-access", FindingKind::kEarlyExit};
constexpr Rule kExitDuringCpAsync{"exit-during-cp-async", FindingKind::kEarlyExit,
                                  Severity::kWarning};
constexpr Rule kExitDuringBulkStore{"exit-during-bulk-store", FindingKind::kEarlyExit,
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

std::uint64_t address_of(const Record& record, unsigned lane) {
  return record.base + record.shape->offset(lane);
}

void check_exit(Findings& findings, const Cluster& cluster, const Clock& at_exit, unsigned owner,
                const Record& record) {
  const LaunchContext& launch = cluster.launch();
  const LaneMask known = at_exit.known_lanes(record.done.actor, record.done.epoch);
  if ((record.lanes & ~known) == 0) return;
  const Rule& rule = !record.asynchronous                ? kExitDuringRemoteAccess
                     : record.queue == GroupQueue::kCopy ? kExitDuringCpAsync
                     : record.queue == GroupQueue::kBulk ? kExitDuringBulkStore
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

}  // namespace

void ExitCheck::note(unsigned rank, const Record& record) {
  if (record.scope && record.writes() && !record.asynchronous && lane_count(record.lanes) == 1) {
    flags_[{address_of(record, lowest_lane(record.lanes)), record.done.actor, record.lanes}] = {
        record};
  } else {
    latest_[{rank, record.done.actor, record.lanes}] = record;
  }
}

void ExitCheck::note_observer(const Record& read) {
  if (flags_.empty()) return;
  for (const unsigned lane : EachLane(read.lanes)) {
    const std::uint64_t address = address_of(read, lane);
    for (auto at = flags_.lower_bound({address, 0, 0});
         at != flags_.end() && std::get<0>(at->first) == address; ++at) {
      if (morally_strong(at->second.write, read))
        at->second.seen_by.try_emplace({read.done.actor, lane}, read.done.epoch);
    }
  }
}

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
  for (const auto& [key, record] : latest_) {
    const unsigned owner = std::get<0>(key);
    check_exit(findings, cluster, order.at_exit(owner), owner, record);
  }
  for (const auto& [key, flag] : flags_) {
    const unsigned owner = shared_rank(std::get<0>(key));
    const Clock at_exit = order.at_exit(owner);
    const auto known = [&](const auto& read) {
      return has_lane(at_exit.known_lanes(read.first.first, read.second), read.first.second);
    };
    if (std::none_of(flag.seen_by.begin(), flag.seen_by.end(), known))
      check_exit(findings, cluster, at_exit, owner, flag.write);
  }
}

}  // namespace gpusim::check
