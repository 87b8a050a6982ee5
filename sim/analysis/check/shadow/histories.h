// The accesses that each word of memory must still be checked against.
//
// A word's history is a list: its reads, newest first, then its writes. Lists are immutable and
// share their tails, so all the words that one warp-wide access touched point to one node.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/analysis/check/access/record.h"

namespace gpusim::check {

using History = std::uint32_t;  ///< The index of a list's first node; 0 is the empty list.
using RecordId = std::uint32_t;

class Histories {
 public:
  struct Node {
    RecordId record = 0;
    History next = 0;
    History writes = 0;  ///< Where the writes start: here, or after the reads.
    std::uint32_t owners = 0;
    std::uint16_t reads = 0;     ///< The number of reads from this node on.
    std::uint16_t prune_at = 0;  ///< The number of reads at which the list is next tidied.
    ByteMask bytes = 0;
  };

  Histories() : nodes_(1) {}

  const Node& operator[](History history) const { return nodes_[history]; }
  Record& record(RecordId id) { return records_[id].record; }
  const Record& record(RecordId id) const { return records_[id].record; }

  /// The caller owns one reference to the new record. Adding it may move the other records.
  RecordId add_record() {
    const RecordId id = take(records_, free_records_);
    records_[id].owners = 1;
    return id;
  }
  /// Returns a new head for `next`. The caller owns it, and gives up its reference to `next`.
  History push(RecordId record, ByteMask bytes, History next, std::uint16_t prune_at = 0) {
    const History id = take(nodes_, free_nodes_);
    const Node& tail = nodes_[next];
    const bool writes = records_[record].record.writes();
    nodes_[id] = {record,
                  next,
                  writes ? id : tail.writes,
                  1,
                  static_cast<std::uint16_t>(writes ? 0 : tail.reads + 1),
                  std::max(prune_at, tail.prune_at),
                  bytes};
    ++records_[record].owners;
    return id;
  }

  History retain(History history, std::uint32_t count = 1) {
    nodes_[history].owners += count;
    return history;
  }
  void release(History history, std::uint32_t count = 1) {
    for (; history != 0 && (nodes_[history].owners -= count) == 0; count = 1) {
      free_nodes_.push_back(history);
      release_record(nodes_[history].record);
      history = nodes_[history].next;
    }
  }
  void release_record(RecordId id) {
    if (--records_[id].owners == 0) free_records_.push_back(id);
  }

 private:
  struct OwnedRecord {
    Record record;
    std::uint32_t owners = 0;
  };

  template <class T>
  static std::uint32_t take(std::vector<T>& pool, std::vector<std::uint32_t>& free) {
    if (free.empty()) {
      pool.emplace_back();
      return pool.size() - 1;
    }
    const std::uint32_t id = free.back();
    free.pop_back();
    return id;
  }

  std::vector<Node> nodes_;
  std::vector<OwnedRecord> records_;
  std::vector<std::uint32_t> free_nodes_;
  std::vector<std::uint32_t> free_records_;
};

}  // namespace gpusim::check
