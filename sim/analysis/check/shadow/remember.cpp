#include "sim/analysis/check/shadow/remember.h"

#include <algorithm>
#include <bit>

#include "sim/core/base/splitmix.h"

namespace gpusim::check {
namespace {

// Whether everything that is reported for `other` would also be reported for `one`. A race of a
// load is reported only if its value is used, so a load cannot stand for a copy.
bool as_exposed(const Record& one, const Record& other) {
  return (!one.is_ordinary() || other.is_ordinary()) && one.noncoherent >= other.noncoherent &&
         (!one.scope || (one.scope == other.scope && one.home() == other.home()));
}

// Whether a write that is ordered after the probe's read is ordered after the `earlier` one too,
// even if it comes from another block.
bool precedes_for_any_writer(const Probe& probe, const Record& earlier) {
  if (!earlier.is_ordinary()) return wholly_ordered(probe, earlier, kExecuted);
  return probe.record.is_ordinary() && wholly_ordered(probe, earlier, kVisible);
}

// Whether `later` repeats `earlier`, with the same lanes and bytes, and is over no sooner. A store
// does not replace an atomic, which shows that its thread saw the earlier writes.
bool supersedes(const Record& later, const Record& earlier) {
  return later.cluster == earlier.cluster && later.done.actor == earlier.done.actor &&
         later.warp == earlier.warp && later.lanes == earlier.lanes &&
         later.shape == earlier.shape && later.whole_warp == earlier.whole_warp &&
         (!later.shape || later.base == earlier.base) && later.done.epoch != kPending &&
         later.done.epoch >= earlier.done.epoch && later.scope == earlier.scope &&
         later.relaxed_data >= earlier.relaxed_data && later.observes() >= earlier.observes() &&
         later.signs.takes_value >= earlier.signs.takes_value &&
         later.noncoherent >= earlier.noncoherent && !(later.accumulates && earlier.resets);
}

// Whether `later` is an atomic that speaks for the write `earlier`. A thread that is ordered after
// an atomic is ordered after the writes that it saw, and one that is not races with it.
bool speaks_for(const Record& later, const Record& earlier) {
  return later.observes() && later.scope == earlier.scope && !earlier.asynchronous &&
         !earlier.resets;
}

// Whether two writes count as having one writer. A history keeps the writes of
// two, and a volatile load of a sum in shared memory must meet another warp's part.
bool has_same_writer(const Probe& probe, const Record& newer, const Record& earlier) {
  const Kernel& kernel = probe.warp.kernel();
  const bool by_warp =
      kernel.has_strong_loads && newer.accumulates && in_window(newer.base, kSharedWindow);
  return newer.home() == earlier.home() && (!by_warp || newer.warp == earlier.warp);
}

}  // namespace

History Recorder::stacked(const Entries& newest_first, History writes, bool forgot_reads) {
  History head = 0;
  for (auto entry = newest_first.rbegin(); entry != newest_first.rend(); ++entry)
    head = histories_.push(entry->record, entry->bytes, head, writes);
  if (head == 0) return histories_.retain(writes);
  histories_.annotate(head, std::bit_width(newest_first.size() * 3 / 2), forgot_reads);
  return head;
}

History Recorder::after_crowded_read(History history, ByteMask bytes) {
  const Histories::Node head = histories_[history];
  const Record& newest = histories_.record(head.record);
  const Record& read = probe_.record;
  if ((bytes & ~head.bytes) == 0) {
    // No access can be ordered after a cluster that finished without releasing to the device. Its
    // read will race with any later write, so further reads need not be kept.
    const bool stands_for_it =
        !newest.scope && !read.scope && is_orphan(newest) && as_exposed(newest, read);
    if (head.record == record_ || stands_for_it) return histories_.retain(history);
  }
  const bool repeats = (head.bytes & ~bytes) == 0 && supersedes(read, newest);
  if (!repeats && is_due(history)) return pruned_reads(history, bytes);
  const History next = histories_.push(
      record_, bytes, histories_.retain(repeats ? head.next : history), head.writes);
  histories_.annotate(next, head.prune_at, head.summary.forgot_reads);
  return next;
}

// The probe's access and then those of `list`, but for the ones that a newer one supersedes.
Recorder::Entries Recorder::without_repeats(History list, ByteMask bytes) const {
  constexpr std::uint32_t kFewEntries = 8;
  const bool hashes = histories_[list].length > kFewEntries;
  Entries kept;
  boost::container::small_vector<std::uint32_t, 128> slots(
      std::bit_ceil(2 * histories_[list].length + 2));  // A hash table of places in `kept`, plus 1.
  const auto add = [&](Entry entry) {
    const Record& earlier = histories_.record(entry.record);
    std::uint64_t at = hashes ? splitmix64(earlier.cluster << 16 ^ earlier.base ^ earlier.lanes,
                                           earlier.done.actor)
                              : 0;
    for (; slots[at &= slots.size() - 1] != 0; ++at) {
      const Entry& newer = kept[slots[at] - 1];
      if ((entry.bytes & ~newer.bytes) == 0 && supersedes(histories_.record(newer.record), earlier))
        return;
    }
    kept.push_back(entry);
    slots[at] = kept.size();
  };
  add({record_, bytes});
  for (History at = list; at != 0; at = histories_[at].next)
    add({histories_[at].record, histories_[at].bytes});
  return kept;
}

// Every block may read the same weights, so a list keeps only the newest weak reads, and notes that
// it forgot others. A write that meets such a list has the launch replayed, to find them again.
History Recorder::pruned_reads(History history, ByteMask bytes) {
  constexpr unsigned kMaxWeakReads = 160;
  const bool one_view = probe_.order.views().size() == 1;
  bool forgot_reads = histories_[history].summary.forgot_reads;
  unsigned weak_reads = 0;
  Entries kept;
  for (const Entry& entry : without_repeats(history, bytes)) {
    const Record& earlier = histories_.record(entry.record);
    // A strong read always stays, for Judge::excused().
    if (entry.record != record_ && !earlier.scope) {
      if (one_view && (entry.bytes & ~bytes) == 0 && as_exposed(probe_.record, earlier) &&
          precedes_for_any_writer(probe_, earlier)) {
        continue;
      }
      // Readers of shared memory are few enough to keep.
      const bool forgets = ++weak_reads > kMaxWeakReads && earlier.cluster != probe_.record.cluster;
      forgot_reads |= forgets;
      if (forgets) continue;
    }
    kept.push_back(entry);
  }
  return stacked(kept, histories_.writes(history), forgot_reads);
}

// What is left of `list` once `bytes` have been overwritten.
Recorder::Entries Recorder::outside(History list, ByteMask bytes) const {
  Entries left;
  for (History at = list; at != 0; at = histories_[at].next) {
    const auto rest = static_cast<ByteMask>(histories_[at].bytes & ~bytes);
    if (rest != 0) left.push_back({histories_[at].record, rest});
  }
  return left;
}

History Recorder::writes_after(History writes, ByteMask bytes, bool replaces) {
  if (replaces) {
    Entries kept = outside(writes, bytes);
    kept.insert(kept.begin(), {record_, bytes});
    return stacked(kept, 0);
  }
  // No atomic speaks for a write of a narrower scope, so the one that saw it stays as its witness.
  const auto is_witness = [&](RecordId id) {
    const Histories::Node& first = histories_[writes];
    if (id != first.record || first.next == 0) return false;
    const std::optional<Scope> seen = histories_.record(histories_[first.next].record).scope;
    return seen && seen < histories_.record(id).scope;
  };
  // A counter's newest write is usually an atomic of the same block.
  const Histories::Node head = histories_[writes];
  if (writes != 0 && (head.bytes & ~bytes) == 0) {
    const Record& newest = histories_.record(head.record);
    if (speaks_for(probe_.record, newest) && has_same_writer(probe_, probe_.record, newest) &&
        !is_witness(head.record))
      return histories_.push(record_, bytes, histories_.retain(head.next));
  }
  if (histories_[writes].length >> kFirstPrune != 0 && !is_due(writes))
    return histories_.push(record_, bytes, histories_.retain(writes));

  constexpr std::size_t kLookBack = 16;
  Entries kept;
  for (const Entry& entry : without_repeats(writes, bytes)) {
    const Record& earlier = histories_.record(entry.record);
    const auto stands_for_it = [&](const Entry& other) {
      const Record& newer = histories_.record(other.record);
      if ((entry.bytes & ~other.bytes) != 0 || newer.scope != earlier.scope || earlier.asynchronous)
        return false;
      if (is_witness(entry.record)) return false;
      // Another block's write stays, to show that a scope is too narrow.
      if (speaks_for(newer, earlier) &&
          (has_same_writer(probe_, newer, earlier) || other.record != record_))
        return true;
      return newer.relaxed_data >= earlier.relaxed_data && is_orphan(newer) && is_orphan(earlier);
    };
    if (std::none_of(kept.end() - std::min(kept.size(), kLookBack), kept.end(), stands_for_it))
      kept.push_back(entry);
  }
  return stacked(kept, 0);
}

History Recorder::after_write(History history, ByteMask bytes, bool contested) {
  const bool replaces = !probe_.record.scope && !contested;
  const History writes = writes_after(histories_.writes(history), bytes, replaces);
  if (histories_.reads(history) == 0) return writes;
  const Histories::Node head = histories_[history];
  History next = 0;
  if (replaces) {
    next = stacked(outside(history, bytes), writes, head.summary.forgot_reads);
  } else {
    next = histories_.push(head.record, head.bytes, histories_.retain(head.next), writes);
    histories_.annotate(next, head.prune_at, head.summary.forgot_reads);
  }
  histories_.release(writes);
  return next;
}

}  // namespace gpusim::check
