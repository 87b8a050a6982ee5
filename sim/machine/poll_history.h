// Tells a loop that waits from a loop that works: a poll that sees what it saw before is waiting.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/machine/kernel.h"

namespace gpusim {

/// Who could change the answer to a poll.
enum class PollReach : std::uint8_t { kCluster, kDevice };

class PollHistory {
 public:
  void clear() { entries_.clear(); }

  /// Records a poll. Returns true if these lanes saw the same at this operation last time.
  bool repeats(Pc pc, LaneMask lanes, std::uint64_t observation) {
    for (Entry& entry : entries_) {
      if (entry.pc != pc || entry.first_lane != lowest_lane(lanes)) continue;
      const bool same = entry.observation == observation;
      entry.observation = observation;
      return same;
    }
    entries_.push_back({pc, lowest_lane(lanes), observation});
    return false;
  }

 private:
  struct Entry {
    Pc pc;
    unsigned first_lane;
    std::uint64_t observation;
  };
  std::vector<Entry> entries_;
};

}  // namespace gpusim
