#include "sim/core/machine/lane_stacks.h"

#include <algorithm>
#include <utility>

#include "sim/core/base/bytes.h"

namespace gpusim {

void LaneStacks::grow_local(std::uint32_t end) {
  // Doubling keeps deep recursion linear.
  const std::uint32_t size = std::min<std::uint64_t>(
      kMaxBytes, round_up(std::max(end, 2 * local_size_), sizeof(std::max_align_t)));
  if (local_size_ == 0) {  // The memory of the block before serves again.
    local_.assign(std::size_t{size} * lanes_, std::byte{kUninitializedByte});
    local_size_ = size;
    return;
  }
  std::vector<std::byte> grown(std::size_t{size} * lanes_, std::byte{kUninitializedByte});
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    std::copy_n(local(lane), local_size_, grown.data() + std::size_t{lane} * size);
  }
  local_ = std::move(grown);
  local_size_ = size;
}

std::vector<std::uint32_t>& LaneStacks::calls(unsigned lane) {
  calls_.resize(lanes_);
  return calls_[lane];
}

}  // namespace gpusim
