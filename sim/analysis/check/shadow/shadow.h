// A history for every word of memory, and the walk that checks an access against them.
//
// Neighbouring words mostly share a history, so touch() takes them a stretch at a time. It screens
// the stretch's history once, examines single words only if that leaves doubt (verdict.h), and then
// gives the words a new history that includes the access (remember.h).
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "sim/analysis/check/shadow/remember.h"
#include "sim/analysis/check/shadow/verdict.h"
#include "sim/core/machine/global_memory.h"

namespace gpusim::check {

/// How many words from `first` on have the same history, up to `limit`.
template <class Word>
std::uint32_t stretch(const Word* first, std::uint32_t limit) {
  constexpr std::uint32_t kStep = 8;
  std::uint32_t count = 1;
  if (limit >= kStep && first[kStep - 1] == *first) {
    for (count = 0; count + kStep <= limit; count += kStep) {
      Word differences = 0;
      for (std::size_t i = 0; i < kStep; ++i) differences |= first[count + i] ^ *first;
      if (differences != 0) break;
    }
  }
  while (count < limit && first[count] == *first) ++count;
  return count;
}

/// What a launch has done to one allocation.
struct AllocationShadow {
  const Allocation* allocation = nullptr;
  std::shared_ptr<void> histories;
};

/// The histories of one allocation, or of one block's shared memory.
struct ShadowRegion {
  History* words = nullptr;
  std::uint64_t address = 0;  ///< The generic address of the first word.
  const std::byte* host = nullptr;
};

/// What a store found in memory, so that one which changes nothing can be told apart.
struct Overwritten {
  std::vector<std::byte> bytes;  ///< Lane after lane.
};

class Shadow {
 public:
  /// `threads` are those of the launch.
  Shadow(OpenRaces& races, std::uint64_t threads) : races_(races), threads_(threads) {}

  Histories& histories() { return histories_; }
  /// The clusters that are resident, or that have released something to the whole device.
  std::unordered_set<ClusterId>& reachable() { return reachable_; }
  ShadowRegion region_of(const Allocation& allocation);
  /// Others have run, and may have freed memory.
  void resumed() { recent_ = {}; }

  /// Checks `runs`, which count from the word at `base`, and adds the record to their histories.
  void touch(const Warp& warp, const ClusterOrder& cluster, RecordId id, const ShadowRegion& region,
             std::uint64_t base, std::span<const Run> runs,
             const Overwritten* overwritten = nullptr);
  /// The same for a record whose lanes all touch every byte, and know what `view` does. With
  /// `only_checks`, the histories stay as they are.
  void touch_whole(const Warp& warp, const ClusterOrder& cluster, const View& view, RecordId id,
                   const ShadowRegion& region, std::span<const Run> runs, bool only_checks);

  /// Adds a read that is known to be in no conflict.
  void remember(const Warp& warp, const ClusterOrder& cluster, RecordId id,
                const ShadowRegion& region);
  /// Drops the histories of memory that is going away.
  void forget(std::span<const History> words);

 private:
  AllocationShadow& shadow_of(const Allocation& allocation);
  bool is_sparse(const Allocation& allocation) const;

  OpenRaces& races_;
  std::uint64_t threads_;
  Histories histories_;
  std::unordered_set<ClusterId> reachable_;
  std::unordered_map<std::uint64_t, AllocationShadow> allocations_;  // By address.
  std::array<AllocationShadow*, 16> recent_{};
};

}  // namespace gpusim::check
