#include "sim/core/machine/block.h"

#include <algorithm>
#include <utility>

#include "sim/core/base/bytes.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/observer.h"

namespace gpusim {

Block::Block(Cluster& cluster, unsigned rank)
    : cluster_(&cluster), rank_(rank), shared_(cluster.launch().shared_end) {
  const unsigned count = cluster.launch().block_warps();
  warps_.reserve(count);
  for (unsigned index = 0; index < count; ++index) warps_.emplace_back(*this, index);
}

void Block::start(Dim3 position) {
  position_ = position;
  std::fill(shared_.begin(), shared_.end(), std::byte{kUninitializedByte});
  for (const unsigned number : EachLane(std::exchange(used_barriers_, 0)))
    barriers_[number].reset();
  mbarriers_.clear();
  register_pool_.reset();
  if (cluster_->launch().kernel.tensor_blocks != 0) tensor_memory_.reset();
  live_warps_ = warps_.size();
  const auto threads = static_cast<unsigned>(volume(cluster_->launch().config.block));
  for (Warp& warp : warps_) {
    const unsigned lanes = std::min(warp.width(), threads - warp.index() * warp.width());
    warp.start(first_lanes(warp.kernel().hardware.lockstep ? warp.width() : lanes));
  }
}

SharedRange Block::usable_shared() {
  const std::uint32_t start = cluster_->launch().kernel.shared_start();
  return {{shared_.data() + start, kSharedWindow + shared_address(rank_, start)},
          static_cast<std::uint32_t>(shared_.size() - start)};
}

void Block::warp_exited(const Warp& warp) {
  for (Observer* observer : warp.observers()) observer->warp_exited(warp);
  --live_warps_;
  for (const unsigned number : EachLane(used_barriers_)) barriers_[number].complete_if_due(*this);
  register_pool_.warp_exited(warp);
  if (live_warps_ == 0 && warp.kernel().tensor_blocks != 0) tensor_memory_.block_exited();
  cluster_->warp_exited(warp);
}

}  // namespace gpusim
