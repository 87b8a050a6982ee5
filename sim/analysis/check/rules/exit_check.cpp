#include "sim/analysis/check/rules/exit_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/check/access/under_way.h"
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
  if (record.is_request)
    return "each block that gets an answer must wait for it on its mbarrier before it exits: a "
           "multicast goes to all of the cluster, and an unread answer may hold a tile";
  if (record.tensor != TensorAction::kNone)
    return "some thread of that block must wait for this commit, or for a later one of the issuing "
           "thread, before it exits";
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

// The lanes of `record` that may not be over when block `owner` exits.
LaneMask open_at_exit(const Kernel& kernel, const ClusterOrder& order, unsigned owner,
                      const Record& record) {
  const Clock at_exit = order.at_exit(owner);
  const LaneMask unknown =
      record.lanes & ~at_exit.known_lanes(record.done.actor, record.done.epoch);
  if (unknown != 0 || record.asynchronous || record.wait_queue != 0) return unknown;
  const auto knows = [&](Moment moment) {
    return at_exit.known_lanes(moment.actor, moment.epoch) != 0;
  };
  return is_under_way(kernel, order, record, owner, knows, nullptr) ? record.lanes : 0;
}

void report_exit(Findings& findings, const Cluster& cluster, unsigned owner, const Record& record,
                 LaneMask open) {
  if (open == 0) return;
  const LaunchContext& launch = cluster.launch();
  const Rule& rule = !record.asynchronous                ? kExitDuringRemoteAccess
                     : record.queue == GroupQueue::kCopy ? kExitDuringCpAsync
                     : record.queue == GroupQueue::kBulk ? kExitDuringBulkStore
                                                         : kExitDuringCopy;
  findings.add(rule, launch.kernel, *record.op, *record.op, [&](Finding& finding) {
    finding.message =
        fmt::format("block {} may exit while {} still {} its shared memory",
                    describe(cluster.block(owner).position()),
                    record.asynchronous ? fmt::format("a {}", agent_of(record)) : "another block",
                    record.role != Role::kData ? "uses"
                    : record.writes()          ? "writes"
                                               : "reads");
    finding.sites = {site_of(launch, record, open, "nothing orders the exit after this")};
    finding.help = help_for(record, owner);
  });
}

}  // namespace

void ExitCheck::note(unsigned rank, const Record& record) {
  if (record.scope && record.writes() && !record.asynchronous) {
    flags_[{record.done.actor, record.lanes, record.base, record.shape.get()}] = record;
  } else {
    latest_[{rank, record.done.actor, record.lanes, record.op}] = record;
  }
}

void ExitCheck::note_observer(const Record& read) {
  if (flags_.empty()) return;
  Reader& reader = readers_[{read.done.actor, read.lanes, read.base, read.shape.get()}];
  reader.read = read;
  if (reader.times.empty() || reader.times.back().first != read.done.epoch)
    reader.times.emplace_back(read.done.epoch, 0);
  reader.times.back().second = read.serial;
}

void ExitCheck::check_started(Findings& findings, const Warp& warp, const ClusterOrder& order,
                              unsigned rank, const Record& record) {
  if (order.knows_of_block(order.of(record.warp), record.lanes, rank)) return;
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
    report_exit(findings, cluster, owner, record,
                open_at_exit(cluster.launch().kernel, order, owner, record));
  }
  check_flags(findings, cluster, order);
}

// A strong write is over if the exit is ordered after a strong read that came later.
void ExitCheck::check_flags(Findings& findings, const Cluster& cluster,
                            const ClusterOrder& order) const {
  std::multimap<std::uint64_t, std::pair<const Reader*, unsigned>> by_address;  // With the lane.
  for (const auto& [key, write] : flags_) {
    const unsigned owner = shared_rank(write.base);
    LaneMask open = open_at_exit(cluster.launch().kernel, order, owner, write);
    if (open == 0) continue;
    for (auto entry = by_address.empty() ? readers_.begin() : readers_.end();
         entry != readers_.end(); ++entry) {
      for (const unsigned lane : EachLane(entry->second.read.lanes))
        by_address.insert({address_of(entry->second.read, lane), {&entry->second, lane}});
    }
    const Clock at_exit = order.at_exit(owner);
    const Record& flag = write;
    const auto saw_it = [&](const auto& entry) {
      const Reader& reader = *entry.second.first;
      const auto after =
          std::partition_point(reader.times.begin(), reader.times.end(),
                               [&](const auto& time) { return time.second < flag.serial; });
      return after != reader.times.end() && morally_strong(flag, reader.read) &&
             has_lane(at_exit.known_lanes(reader.read.done.actor, after->first),
                      entry.second.second);
    };
    for (const unsigned lane : EachLane(open)) {
      const auto readers = by_address.equal_range(address_of(write, lane));
      if (std::any_of(readers.first, readers.second, saw_it)) open &= ~lane_bit(lane);
    }
    report_exit(findings, cluster, owner, write, open);
  }
}

}  // namespace gpusim::check
