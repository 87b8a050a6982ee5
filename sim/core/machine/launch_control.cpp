#include "sim/core/machine/launch_control.h"

#include <algorithm>

#include "sim/core/machine/cluster.h"

namespace gpusim {

Lots::Lots(std::uint64_t clusters, std::uint64_t uncancellable)
    : clusters_(clusters), singles_(std::min(uncancellable, clusters)) {
  // Even a grid of three has two lots, so that a race between tiles can show.
  const std::uint64_t longest =
      std::clamp<std::uint64_t>(clusters_ - singles_, 3, kLongestLot + 1) - 1;
  starts_ = {0, longest, longest + 1};
  period_ = longest + 3;
}

std::uint64_t Lots::size() const {
  const std::uint64_t shared = clusters_ - singles_;
  return singles_ + shared / period_ * starts_.size() +
         std::ranges::count_if(starts_, [&](auto start) { return start < shared % period_; });
}

std::uint64_t Lots::start(std::uint64_t lot) const {
  if (lot <= singles_) return lot;
  lot -= singles_;
  return std::min(singles_ + lot / starts_.size() * period_ + starts_[lot % starts_.size()],
                  clusters_);
}

std::uint64_t LaunchControl::take_next() {
  if (has_failed_) seen_failures_ = {};
  has_failed_ = false;
  const std::uint64_t index = unstarted_.front();
  unstarted_.erase(unstarted_.begin());
  return index;
}

Answer LaunchControl::request(Cluster& cluster) {
  constexpr std::uint64_t kOddsOfFailure = 6;
  const LaunchContext& launch = cluster.launch();
  const bool is_seeded = launch.options.seed != 0;
  has_failed_ |= unstarted_.empty() || (is_seeded && cluster.random(kOddsOfFailure) == 0);
  if (has_failed_) return {};

  // A GPU keeps no order. But a tile that waits for a lower one must not be done before it.
  const std::uint64_t choice = launch.uncancellable != 0 ? 0
                               : is_seeded               ? cluster.random(unstarted_.size())
                                                         : unstarted_.size() - 1;
  const Dim3 block = launch.block_position(unstarted_[choice], 0);
  unstarted_.erase(unstarted_.begin() + static_cast<std::ptrdiff_t>(choice));
  return {block.x, static_cast<std::uint16_t>(block.y), static_cast<std::uint16_t>(block.z), 1};
}

void LaunchControl::note_query_of_failure(unsigned rank, const Op& query) {
  if (has_failed_) seen_failures_[rank] = &query;
}

}  // namespace gpusim
