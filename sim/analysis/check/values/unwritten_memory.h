// Which bytes of memory hold nothing but filler: never written, or copied from such bytes.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/analysis/check/access/footprint.h"
#include "sim/core/machine/cluster.h"

namespace gpusim::check {

/// One allocation, one block's shared memory, or one thread's local memory.
class UnwrittenBytes {
 public:
  UnwrittenBytes() = default;
  UnwrittenBytes(std::uint64_t address, std::uint64_t size, bool unwritten);

  /// The runs count from the word at `base`.
  bool any(std::uint64_t base, std::span<const Run> runs) const {
    if (words_.empty()) return false;
    const ByteMask* origin = words_.data() + (base - address_) / kWordBytes;
    ByteMask found = 0;
    for (const Run& run : runs) found |= merged(origin + run.word, run.count) & run.bytes;
    return found != 0;
  }
  void clear(std::uint64_t base, std::span<const Run> runs);

  bool any(std::uint64_t address, std::uint64_t bytes) const;
  void clear(std::uint64_t address, std::uint64_t bytes);
  bool at(std::uint64_t address) const;
  void set(std::uint64_t address, bool unwritten);
  /// The bytes that come new are unwritten.
  void grow_to(std::uint64_t size);
  bool none() const { return words_.empty(); }
  /// Catches up with writes that nobody saw: whatever no longer looks like filler was written.
  void keep_only_filler(const Allocation& allocation);

 private:
  static ByteMask merged(const ByteMask* words, std::uint32_t count);

  std::uint64_t address_ = 0;
  std::uint64_t size_ = 0;
  std::vector<ByteMask> words_;  // Empty while every byte is written.
};

/// Global memory's part, which outlasts a launch.
class UnwrittenAllocations {
 public:
  UnwrittenBytes& of(const Allocation& allocation);
  bool may_have_any(const Allocation& allocation) const;
  void set_written(const Allocation& allocation);
  void forget(std::uint64_t address) { allocations_.erase(address); }

 private:
  std::unordered_map<std::uint64_t, UnwrittenBytes> allocations_;
};

class UnwrittenMemory {
 public:
  explicit UnwrittenMemory(UnwrittenAllocations& allocations) : allocations_(allocations) {}

  void cluster_started(const Cluster& cluster);
  void cluster_finished(const Cluster& cluster);

  /// The region around a generic address that `lane` of `warp` has accessed.
  UnwrittenBytes& around(const Warp& warp, unsigned lane, std::uint64_t address) {
    if (!in_window(address, kSharedWindow)) return elsewhere(warp, lane, address);
    if (&warp.cluster() != latest_cluster_) {
      latest_cluster_ = &warp.cluster();
      latest_ = &clusters_.at(latest_cluster_);
    }
    return latest_->shared[shared_rank(address)];
  }

 private:
  struct Resident {
    std::vector<UnwrittenBytes> shared;                  // By rank.
    std::unordered_map<unsigned, UnwrittenBytes> local;  // By thread.
  };

  UnwrittenBytes& elsewhere(const Warp& warp, unsigned lane, std::uint64_t address);

  UnwrittenAllocations& allocations_;
  std::unordered_map<const Cluster*, Resident> clusters_;
  const Cluster* latest_cluster_ = nullptr;
  Resident* latest_ = nullptr;
};

}  // namespace gpusim::check
