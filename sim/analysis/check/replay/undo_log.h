// What global memory held before a launch, kept a page at a time as the launch first writes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

class UndoLog {
 public:
  static constexpr std::uint64_t kPageBytes = 4096;

  /// Call it before `bytes` bytes at `address` are written.
  void save(const Allocation& allocation, std::uint64_t address, std::uint64_t bytes) {
    if (&allocation != latest_) select(allocation);
    const std::uint64_t offset = address - allocation.address;
    for (std::uint64_t page = offset / kPageBytes; page * kPageBytes < offset + bytes; ++page) {
      if (!saved_->has_page[page]) save_page(page);
    }
  }

  bool has_saved(const Allocation& allocation) const {
    return allocations_.contains(allocation.address);
  }

  /// `memory` as it was before the launch. What the launch wrote is a copy, so that the program's
  /// other threads never see it go back. The rest is the same bytes, and must not be written.
  GlobalMemory before(const GlobalMemory& memory) const;

 private:
  struct Page {
    std::uint64_t offset = 0;
    std::byte repeated{};
    std::vector<std::byte> bytes;  // Empty if all of them are `repeated`, as in most outputs.
  };
  struct Saved {
    std::vector<bool> has_page;
    std::vector<Page> pages;
  };

  void select(const Allocation& allocation);
  void save_page(std::uint64_t page);

  std::unordered_map<std::uint64_t, Saved> allocations_;  // By address.
  const Allocation* latest_ = nullptr;
  Saved* saved_ = nullptr;  // Of `latest_`.
};

}  // namespace gpusim::check
