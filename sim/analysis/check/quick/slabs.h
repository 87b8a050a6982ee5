// Memory for one launch's claims. It is kept for the next, since fresh pages cost more than using
// them does.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace gpusim::check {

class Slabs {
 public:
  /// A few kilobytes at most, with any contents, aligned to a cache line. For any thread.
  std::byte* take(std::size_t bytes);
  void free_all();

 private:
  struct Slab {
    std::shared_ptr<void> storage;
    std::size_t size = 0;
  };

  std::mutex mutex_;
  std::vector<Slab> slabs_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;  // Of the current one.
};

}  // namespace gpusim::check
