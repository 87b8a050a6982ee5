// Adds an access to a word's history, and drops the entries that it makes redundant.
//
// An entry is redundant if whatever races with it would also race with an entry that stays. So a
// weak write replaces all that its bytes held, having just been checked against it. A read replaces
// the reads that are ordered before it, which are looked for only when the list has doubled.
#pragma once

#include <boost/container/small_vector.hpp>
#include <unordered_set>

#include "sim/analysis/check/shadow/histories.h"
#include "sim/analysis/check/shadow/pairing.h"

namespace gpusim::check {

class Recorder {
 public:
  /// `reachable` are the clusters that are resident, or that released something to the device.
  Recorder(Histories& histories, const std::unordered_set<ClusterId>& reachable, const Probe& probe,
           RecordId record)
      : histories_(histories), reachable_(reachable), probe_(probe), record_(record) {}

  /// Returns the history with the probe's read added. The caller owns it, as with after_write().
  History after_read(History history, ByteMask bytes) {
    const History reads = histories_.reads(history);
    if (reads != 0) {
      const Record& newest = histories_.record(histories_[reads].record);
      if (newest.cluster != probe_.record.cluster || newest.warp == probe_.record.warp ||
          is_due(reads)) {
        return after_crowded_read(history, bytes);
      }
    }
    return histories_.push(record_, bytes, histories_.retain(reads), histories_.writes(history));
  }

  /// A store that is `contested`, being unordered with another, is kept beside that one.
  History after_write(History history, ByteMask bytes, bool contested);

 private:
  static constexpr std::uint8_t kFirstPrune = 4;

  struct Entry {
    RecordId record;
    ByteMask bytes;
  };
  using Entries = boost::container::small_vector<Entry, 32>;

  bool is_due(History list) const {
    return histories_[list].length >> std::max(histories_[list].prune_at, kFirstPrune) != 0;
  }
  bool is_orphan(const Record& record) const {
    return record.cluster != probe_.record.cluster && !reachable_.contains(record.cluster);
  }
  History after_crowded_read(History history, ByteMask bytes);
  Entries without_repeats(History list, ByteMask bytes) const;
  History pruned_reads(History history, ByteMask bytes);
  History writes_after(History writes, ByteMask bytes, bool replaces);
  Entries outside(History list, ByteMask bytes) const;
  History stacked(const Entries& newest_first, History writes, bool forgot_reads = false);

  Histories& histories_;
  const std::unordered_set<ClusterId>& reachable_;
  const Probe& probe_;
  RecordId record_;
};

}  // namespace gpusim::check
