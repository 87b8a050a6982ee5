// Memory for one launch's claims. It is kept for the next, since fresh pages cost more than using
// them does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace gpusim::check {

class Slabs {
 public:
  /// A few kilobytes at most, with any contents. For any thread.
  std::byte* take(std::size_t bytes);
  void free_all();

 private:
  static std::uint64_t new_generation();
  std::span<std::byte> take_slab();

  std::mutex mutex_;
  std::vector<std::shared_ptr<void>> slabs_;
  std::size_t taken_ = 0;
  std::uint64_t generation_ = new_generation();  // No other Slabs has had it.
};

}  // namespace gpusim::check
