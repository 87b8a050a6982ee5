#include "sim/analysis/check/shadow/remember.h"

#include <algorithm>

namespace gpusim::check {
namespace {

// Beyond these, a word forgets its oldest unordered accesses. docs/checks.md says so.
constexpr std::size_t kMaxReads = 256;
constexpr std::size_t kMaxWrites = 64;

// Whether, going by their scopes, everything that races with `other` also races with `one`.
bool as_exposed(const Record& one, const Record& other) {
  return !one.scope || (other.scope && one.scope == other.scope && one.home() == other.home());
}

// Whether a write that is ordered after the probe's read is ordered after the `earlier` one too,
// even if it comes from another block.
bool precedes_for_any_writer(const Probe& probe, const Record& earlier) {
  if (!earlier.is_ordinary()) return wholly_ordered(probe, earlier, kExecuted);
  return probe.record.is_ordinary() && wholly_ordered(probe, earlier, kVisible);
}

// Whether `later` repeats `earlier`, with the same lanes and bytes, and is over no sooner.
bool supersedes(const Record& later, const Record& earlier) {
  return later.cluster == earlier.cluster && later.done.actor == earlier.done.actor &&
         later.warp == earlier.warp && later.lanes == earlier.lanes &&
         later.shape == earlier.shape && later.whole_warp == earlier.whole_warp &&
         (!later.shape || later.base == earlier.base) && later.done.epoch != kPending &&
         later.done.epoch >= earlier.done.epoch && later.scope == earlier.scope;
}

}  // namespace

History Recorder::stacked(const Entries& newest_first, History tail, std::uint16_t prune_at) {
  for (auto entry = newest_first.rbegin(); entry != newest_first.rend(); ++entry) {
    tail = histories_.push(entry->record, entry->bytes, tail, prune_at);
  }
  return tail;
}

History Recorder::after_crowded_read(History history, ByteMask bytes) {
  const Histories::Node head = histories_[history];
  const Record& newest = histories_.record(head.record);
  const Record& read = probe_.record;
  if ((bytes & ~head.bytes) == 0) {
    // No access can be ordered after a cluster that finished without releasing to the device. Its
    // read will race with any later write, so further reads need not be kept.
    const bool orphaned =
        newest.cluster != read.cluster && !newest.scope && !reachable_.contains(newest.cluster);
    if (head.record == record_ || (orphaned && !read.scope)) return histories_.retain(history);
  }
  if ((head.bytes & ~bytes) == 0 && supersedes(read, newest)) {
    return histories_.push(record_, bytes, histories_.retain(head.next), head.prune_at);
  }
  if (head.reads < std::max(head.prune_at, kFirstPrune)) {
    return histories_.push(record_, bytes, histories_.retain(history));
  }
  const Entries reads = surviving_reads(history, bytes);
  return stacked(reads, histories_.retain(head.writes), 2 * reads.size());
}

Recorder::Entries Recorder::surviving_reads(History history, ByteMask bytes) const {
  Entries kept{{record_, bytes}};
  const bool last_view = probe_.order.views().size() == 1;
  for (History at = history; histories_[at].reads != 0 && kept.size() < kMaxReads;
       at = histories_[at].next) {
    const Histories::Node& node = histories_[at];
    const Record& earlier = histories_.record(node.record);
    // Drop a read that the new one stands for. A strong read stays, for Judge::excused().
    if (last_view && !earlier.scope && (node.bytes & ~bytes) == 0 &&
        as_exposed(probe_.record, earlier) && precedes_for_any_writer(probe_, earlier)) {
      continue;
    }
    constexpr std::size_t kLookBack = 40;
    const auto covers = [&](const Entry& entry) {
      return (node.bytes & ~entry.bytes) == 0 &&
             supersedes(histories_.record(entry.record), earlier);
    };
    if (std::none_of(kept.begin(), kept.begin() + std::min(kept.size(), kLookBack), covers)) {
      kept.push_back({node.record, node.bytes});
    }
  }
  return kept;
}

Recorder::Entries Recorder::surviving_writes(History history, ByteMask bytes, bool repeats) const {
  const Record& write = probe_.record;
  Entries kept{{record_, bytes}};
  for (History at = histories_[history].writes; at != 0 && kept.size() < kMaxWrites;
       at = histories_[at].next) {
    const Histories::Node& node = histories_[at];
    const Record& earlier = histories_.record(node.record);
    // A newer atomic replaces those of its own block and scope, which race with the same threads.
    // Of other blocks' atomics, one of each scope is enough to show that a scope is too narrow.
    const auto stands_for_it = [&](const Entry& entry) {
      const Record& newer = histories_.record(entry.record);
      if ((node.bytes & ~entry.bytes) != 0) return false;
      // A store does not replace an atomic, which shows that its thread saw the earlier writes.
      if (supersedes(newer, earlier)) return newer.observes() || !earlier.observes();
      return earlier.scope && newer.scope == earlier.scope && !earlier.asynchronous &&
             newer.observes() && (newer.home() == earlier.home() || entry.record != record_);
    };
    const bool replaced = !write.scope && !repeats;
    const auto left = static_cast<ByteMask>(replaced ? node.bytes & ~bytes : node.bytes);
    if (left != 0 && std::none_of(kept.begin(), kept.end(), stands_for_it))
      kept.push_back({node.record, left});
  }
  return kept;
}

History Recorder::after_write(History history, ByteMask bytes, bool repeats) {
  const bool replaces = !probe_.record.scope && !repeats;
  Entries reads;
  for (History at = history; histories_[at].reads != 0; at = histories_[at].next) {
    const Histories::Node& node = histories_[at];
    const auto left = static_cast<ByteMask>(replaces ? node.bytes & ~bytes : node.bytes);
    if (left != 0) reads.push_back({node.record, left});
  }
  return stacked(reads, stacked(surviving_writes(history, bytes, repeats), 0),
                 histories_[history].prune_at);
}

}  // namespace gpusim::check
