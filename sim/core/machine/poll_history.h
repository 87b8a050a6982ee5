// Tells a loop that waits from a loop that works: a poll that sees what it saw before is waiting.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

enum class PollTarget : std::uint8_t { kMbarrier, kSharedMemory, kGlobalMemory };

struct Poll {
  PollTarget target = PollTarget::kMbarrier;
  LaneMask lanes = 0;
  std::uint64_t address = 0;      ///< The lowest lane's, generic.
  std::uint64_t observation = 0;  ///< Any digest of what the lanes saw.

  friend bool operator==(const Poll&, const Poll&) = default;
};

class PollHistory {
 public:
  struct Entry {
    Pc pc = 0;
    Poll poll;
    bool repeated = false;
  };

  void clear() { entries_.clear(); }

  /// Records a poll. Returns true if these lanes saw the same at this operation last time.
  bool repeats(Pc pc, const Poll& poll) {
    const auto last = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
      return entry.pc == pc && lowest_lane(entry.poll.lanes) == lowest_lane(poll.lanes);
    });
    const bool repeated = last != entries_.rend() && last->poll == poll;
    if (last != entries_.rend()) entries_.erase(std::next(last).base());
    entries_.push_back({pc, poll, repeated});
    return repeated;
  }

  /// The poll that `lanes` keep repeating, or null.
  const Entry* waited_on_by(LaneMask lanes) const {
    const auto last = std::find_if(entries_.rbegin(), entries_.rend(),
                                   [&](const Entry& entry) { return entry.poll.lanes & lanes; });
    return last != entries_.rend() && last->repeated ? &*last : nullptr;
  }

 private:
  std::vector<Entry> entries_;  // The most recent last.
};

}  // namespace gpusim
