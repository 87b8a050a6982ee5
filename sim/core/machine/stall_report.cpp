#include "sim/core/machine/stall_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/describe.h"

namespace gpusim {
namespace {

constexpr std::size_t kMaxSites = 8;

std::string describe_barrier(const Warp& warp) {
  const Block& block = warp.block();
  if (block.register_pool().holds(warp)) return block.register_pool().describe(warp);
  if (block.tensor_memory().holds(warp)) return block.tensor_memory().describe(warp);
  for (unsigned number = 0; number < Block::kAllBarriers; ++number) {
    if (!block.barrier(number).holds(warp)) continue;
    if (number >= Block::kBarriers) return "waits for the other warps of its warpgroup";
    return fmt::format("waits at barrier {}, where {}", number,
                       block.barrier(number).describe(block.live_warps(), warp.width()));
  }
  return fmt::format("waits at the cluster barrier, where {} warps have not arrived",
                     warp.cluster().barrier().missing_warps());
}

std::string describe_poll(const Warp& warp, const Poll& poll) {
  const std::string place = describe_address(warp, poll.address);
  if (poll.target != PollTarget::kMbarrier) return "waits for a change to " + place;
  const auto& barriers = warp.cluster().block(shared_rank(poll.address)).mbarriers();
  const auto barrier = barriers.find(shared_offset(poll.address));
  return fmt::format("waits on the mbarrier at {}: {}", place,
                     barrier == barriers.end() ? "it is invalid" : barrier->second.describe());
}

Site site_of(const Warp& warp, const Path& path) {
  const auto& ops = warp.kernel().ops;
  if (path.state == PathState::kBlocked) {
    return warp.site(ops[path.pc], path.lanes, describe_barrier(warp));
  }
  if (path.state == PathState::kMeeting) {
    return warp.site(ops[path.pc], path.lanes, "waits for other lanes of its warp");
  }
  if (const auto* entry = warp.polls().waited_on_by(path.lanes)) {
    return warp.site(ops[entry->pc], path.lanes, describe_poll(warp, entry->poll));
  }
  return warp.site(ops[path.pc], path.lanes, "is in a loop");
}

// One site for each line. Paths that loop or lack a resource come first, since those at barriers
// only wait for them.
std::vector<Site> waiting_sites(const std::vector<const Cluster*>& clusters) {
  std::vector<Site> sites;
  for (const bool suspended : {false, true}) {
    const auto add = [&](const Warp& warp, const Path& path) {
      const bool is_suspended =
          (path.state == PathState::kBlocked || path.state == PathState::kMeeting) &&
          !warp.block().register_pool().holds(warp) && !warp.block().tensor_memory().holds(warp);
      if (is_suspended != suspended || sites.size() == kMaxSites) return;
      Site site = site_of(warp, path);
      const auto same_line = [&](const Site& other) { return other.line == site.line; };
      if (std::none_of(sites.begin(), sites.end(), same_line)) sites.push_back(std::move(site));
    };
    for (const Cluster* cluster : clusters) {
      for (unsigned rank = 0; rank < cluster->size(); ++rank) {
        for (const Warp& warp : cluster->block(rank).warps()) {
          for (const Path& path : warp.paths()) add(warp, path);
        }
      }
    }
  }
  return sites;
}

}  // namespace

Finding deadlock_finding(const std::vector<const Cluster*>& clusters, std::uint64_t unstarted) {
  const LaunchContext& launch = clusters.front()->launch();
  std::string message = "no thread can go on";
  if (unstarted != 0) {
    message +=
        fmt::format(": {} blocks fill the GPU and wait, so the other {} never start",
                    clusters.size() * volume(launch.cluster), unstarted * volume(launch.cluster));
  }
  return {FindingKind::kDeadlock, Severity::kError, message, launch.kernel.name,
          waiting_sites(clusters)};
}

Finding step_limit_finding(const Cluster& cluster) {
  const LaunchContext& launch = cluster.launch();
  return {FindingKind::kStepLimit, Severity::kError,
          fmt::format("the kernel has not finished after {} warp instructions; if it is not an "
                      "endless loop, raise --max-steps",
                      launch.options.max_steps),
          launch.kernel.name, waiting_sites({&cluster})};
}

}  // namespace gpusim
