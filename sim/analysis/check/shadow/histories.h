// The accesses that each word of memory must still be checked against.
//
// A word's history is a list of reads and a list of writes, each newest first. The newest read
// points to the writes, so one number names both. Lists are immutable and share their tails, so
// all the words that one warp-wide access touched point to one node.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/analysis/check/access/record.h"

namespace gpusim::check {

using History = std::uint32_t;  ///< The index of a list's first node; 0 is the empty list.
using RecordId = std::uint32_t;

class Histories {
 public:
  /// What is true of all the accesses in a list, from one node on. With it, an atomic on a counter
  /// need not look at each of the threads that poll it.
  struct Summary {
    bool strong : 1 = false;
    bool has_relaxed_data : 1 = false;
    bool has_reset : 1 = false;
    bool takes_value : 1 = false;
    bool forgot_reads : 1 = false;        ///< See Recorder::pruned_reads().
    Scope narrowest : 2 = Scope::kBlock;  ///< Of their scopes.
    Scope spread : 2 = Scope::kBlock;     ///< The scope that holds all of their threads.
  };

  struct Node {
    RecordId record = 0;
    History next = 0;
    History writes = 0;  ///< Of a read, the writes beside it. Of a write, this node.
    std::uint32_t owners = 0;
    std::uint32_t length = 0;   ///< Of the list from this node on.
    std::uint8_t prune_at = 0;  ///< The list is next tidied at a length of 2 to this power.
    ByteMask bytes = 0;
    Summary summary;
  };

  Histories() : nodes_(1) {}

  const Node& operator[](History history) const { return nodes_[history]; }
  History reads(History history) const { return nodes_[history].writes == history ? 0 : history; }
  History writes(History history) const { return nodes_[history].writes; }
  Record& record(RecordId id) { return records_[id].record; }
  const Record& record(RecordId id) const { return records_[id].record; }

  /// The caller owns one reference to the new record. Adding it may move the other records.
  RecordId add_record() {
    const RecordId id = take(records_, free_records_);
    records_[id].owners = 1;
    return id;
  }

  /// Returns a new head for the list `next`. The caller owns it, and gives up its reference to
  /// `next`. `writes` matters only if the record is a read.
  History push(RecordId id, ByteMask bytes, History next, History writes = 0) {
    const History head = take(nodes_, free_nodes_);
    const Node& tail = nodes_[next];
    const Record& pushed = record(id);
    nodes_[head] = Node{
        id,    next,     pushed.writes() ? head : retain(writes), 1, tail.length + 1, tail.prune_at,
        bytes, Summary{}};
    nodes_[head].summary.forgot_reads = tail.summary.forgot_reads;
    if (pushed.scope && (next == 0 || tail.summary.strong)) summarise(nodes_[head]);
    ++records_[id].owners;
    return head;
  }

  /// For a head that nothing else refers to yet.
  void annotate(History head, std::uint8_t prune_at, bool forgot_reads) {
    nodes_[head].prune_at = prune_at;
    nodes_[head].summary.forgot_reads = forgot_reads;
  }

  /// Whether `later` is morally strong with every access in `list`.
  bool all_morally_strong(History list, const Record& later) const {
    const Node& head = nodes_[list];
    return head.summary.strong && later.scope &&
           std::min(Scope{head.summary.narrowest}, *later.scope) >=
               std::max(Scope{head.summary.spread},
                        record(head.record).home().distance_to(later.home()));
  }

  History retain(History history, std::uint32_t count = 1) {
    nodes_[history].owners += count;
    return history;
  }

  void release(History history, std::uint32_t count = 1) {
    for (; history != 0 && (nodes_[history].owners -= count) == 0; count = 1) {
      const Node& node = nodes_[history];
      free_nodes_.push_back(history);
      release_record(node.record);
      if (node.writes != history) release(node.writes);
      history = node.next;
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

  void summarise(Node& head) const {
    const Record& newest = record(head.record);
    Summary& all = head.summary;
    all.strong = true;
    all.has_relaxed_data = newest.relaxed_data;
    all.has_reset = newest.resets;
    all.takes_value = newest.signs.takes_value;
    all.narrowest = *newest.scope;
    if (head.next == 0) return;
    const Node& tail = nodes_[head.next];
    all.has_relaxed_data = newest.relaxed_data || tail.summary.has_relaxed_data;
    all.has_reset = newest.resets || tail.summary.has_reset;
    all.takes_value = newest.signs.takes_value || tail.summary.takes_value;
    all.narrowest = std::min(*newest.scope, Scope{tail.summary.narrowest});
    all.spread =
        std::max(Scope{tail.summary.spread}, newest.home().distance_to(record(tail.record).home()));
  }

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
