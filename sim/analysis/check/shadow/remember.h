// Adds an access to a word's history, and drops the entries that it makes redundant.
//
// An entry is redundant if whatever races with it would also race with an entry that stays. So a
// weak write replaces all that its bytes held, having just been checked against it. A read replaces
// the reads that are ordered before it, which are looked for only when the list has doubled.
#pragma once

#include <unordered_set>

#include "sim/analysis/check/shadow/verdict.h"

namespace gpusim::check {

class Recorder {
 public:
  /// `reachable` are the clusters that are resident, or that released something to the device.
  Recorder(Histories& histories, const std::unordered_set<ClusterId>& reachable, const Probe& probe,
           RecordId record)
      : histories_(histories), reachable_(reachable), probe_(probe), record_(record) {}

  /// Returns the history with the probe's read added. The caller owns it, as with after_write().
  History after_read(History history, ByteMask bytes) {
    const Histories::Node& head = histories_[history];
    if (head.reads != 0) {
      const Record& newest = histories_.record(head.record);
      if (newest.cluster != probe_.record.cluster || newest.warp == probe_.record.warp ||
          head.reads >= std::max(head.prune_at, kFirstPrune)) {
        return after_crowded_read(history, bytes);
      }
    }
    return histories_.push(record_, bytes, histories_.retain(history));
  }
  /// A write that `repeats` an unordered store's value is kept beside that store, not in its place.
  History after_write(History history, ByteMask bytes, bool repeats);

 private:
  static constexpr std::uint16_t kFirstPrune = 16;

  struct Entry {
    RecordId record;
    ByteMask bytes;
  };
  using Entries = boost::container::small_vector<Entry, 32>;

  History after_crowded_read(History history, ByteMask bytes);
  Entries surviving_reads(History history, ByteMask bytes) const;
  Entries surviving_writes(History history, ByteMask bytes, bool repeats) const;
  History stacked(const Entries& newest_first, History tail, std::uint16_t prune_at = 0);

  Histories& histories_;
  const std::unordered_set<ClusterId>& reachable_;
  const Probe& probe_;
  RecordId record_;
};

}  // namespace gpusim::check
