#include "sim/core/machine/stall_detector.h"

#include <algorithm>

#include "sim/core/base/digest.h"
#include "sim/core/machine/cluster.h"

namespace gpusim {
namespace {

constexpr std::uint64_t kLongestCycle = 16;  // In rounds.

std::uint64_t fingerprint(const Cluster& cluster) {
  std::uint64_t digest = splitmix64(cluster.global_writes(), cluster.transfers().size());
  // Strong writes hand over at random moments, and the clock advances, so a round with either must
  // never look like a repeat.
  digest = splitmix64(digest, cluster.strong_writes() + cluster.clock_readings());
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    const Block& block = cluster.block(rank);
    digest = digest_bytes(block.shared(), digest);
    for (const Warp& warp : block.warps()) {
      if (warp.live() == 0) continue;
      digest = digest_bytes(std::as_bytes(warp.registers()), digest);
      digest = digest_bytes(warp.stacks().all_local(), digest);
      for (const auto& calls : warp.stacks().all_calls()) {
        digest = digest_bytes(std::as_bytes(std::span(calls)), digest);
      }
      // A path that is kept from running may yet end the wait, so that counts as state too.
      digest = splitmix64(digest, warp.slices_hogged());
      for (const Path& path : warp.paths()) {
        digest += splitmix64(splitmix64(path.lanes, path.pc), static_cast<unsigned>(path.state));
      }
    }
  }
  return digest;
}

}  // namespace

bool StallDetector::finds_cycle(const Cluster& cluster) {
  const std::uint64_t round = round_++;
  if (round == next_window_) {
    anchor_ = fingerprint(cluster);
    window_end_ = round + std::min(round + 1, kLongestCycle);
    next_window_ = 4 * round + 2;
    return false;
  }
  return round > kFirstWindow && round <= window_end_ && fingerprint(cluster) == anchor_;
}

}  // namespace gpusim
