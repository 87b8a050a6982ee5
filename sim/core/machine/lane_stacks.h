// What each lane of a warp keeps to itself: local memory and the call stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gpusim {

class LaneStacks {
 public:
  /// The most local memory, and the deepest call stack, that a thread may have.
  static constexpr std::uint32_t kMaxBytes = 512 * 1024;

  explicit LaneStacks(unsigned lanes) : lanes_(lanes) {}

  void clear() {
    local_size_ = 0;
    local_.clear();
    for (auto& stack : calls_) stack.clear();
  }
  /// Makes the local addresses below `end` valid, which moves the memory.
  void reserve_local(std::uint32_t end) {
    if (end > local_size_) grow_local(end);
  }
  std::uint32_t local_size() const { return local_size_; }
  /// Lanes lie local_size() apart.
  std::byte* local(unsigned lane) { return local_.data() + std::size_t{lane} * local_size_; }
  std::span<const std::byte> all_local() const { return local_; }

  /// Return addresses and saved registers, out of the kernel's reach.
  std::vector<std::uint32_t>& calls(unsigned lane);
  std::span<const std::vector<std::uint32_t>> all_calls() const { return calls_; }

 private:
  void grow_local(std::uint32_t end);

  unsigned lanes_;
  std::uint32_t local_size_ = 0;
  std::vector<std::byte> local_;
  std::vector<std::vector<std::uint32_t>> calls_;
};

}  // namespace gpusim
