#include "sim/analysis/check/shadow/verdict.h"

#include <algorithm>
#include <bit>

namespace gpusim::check {

using Problem = Conflict::Problem;

// Whether nothing in `list` needs an order before the probe, which is strong.
bool Judge::can_skip(History list) const {
  const Record& later = probe_.record;
  const bool of_reads = histories_.reads(list) != 0;
  const Histories::Summary& all = histories_[list].summary;
  const bool may_exchange_data =
      later.relaxed_data && all.has_relaxed_data &&
      (of_reads ? later.kind == AccessKind::kWrite || (later.accumulates && all.takes_value)
                : later.kind == AccessKind::kRead || later.signs.collects);
  const bool may_lose_write = !of_reads && later.writes() && (later.resets || all.has_reset);
  return !may_exchange_data && !may_lose_write && histories_.all_morally_strong(list, later);
}

Pairing Judge::open_lanes(History at, std::uint64_t word, ByteMask bytes, Plane plane) const {
  const Histories::Node& node = histories_[at];
  return unordered_lanes(probe_, histories_.record(node.record), word, bytes & node.bytes, plane);
}

LaneMask Judge::unfenced_lanes(const Record& earlier) const {
  const Record& later = probe_.record;
  const LaneMask fenced =
      later.proxy == Proxy::kTensorMap
          ? probe_.cluster.tensor_map_fenced(probe_.order, probe_.view, later.base, earlier.cluster,
                                             earlier.done, earlier.lanes)
          : probe_.known_lanes(probe_.view.known, in_shared_ ? kAsyncShared : kAsyncGlobal,
                               earlier);
  return earlier.whole_warp && (fenced & first_lanes(probe_.warp.width())) != 0
             ? 0
             : earlier.lanes & ~fenced;
}

// Whether an unordered `write` is harmless after all: the probe is ordered after a strong read that
// saw it, or reads after another store of the same value.
bool Judge::excused(History history, History write, std::uint64_t word, ByteMask bytes) const {
  const Record& later = probe_.record;
  const Record& earlier = histories_.record(histories_[write].record);
  bytes &= histories_[write].bytes;
  if (earlier.asynchronous || (!earlier.scope && later.writes())) return false;
  for (const History list :
       {earlier.scope ? histories_.reads(history) : 0, histories_.writes(history)}) {
    for (History at = list; at != 0; at = histories_[at].next) {
      const Record& other = histories_.record(histories_[at].record);
      // Only a later read can have seen the write, and a list has its newest access first.
      if (earlier.scope && other.serial < earlier.serial && other.scope) break;
      if (at == write || &other == &later || (bytes & ~histories_[at].bytes) != 0) continue;
      if (other.observes() && morally_strong(earlier, other)) {
        // One part of a sum may follow another by chance, and tells its thread nothing.
        const bool needs_whole_sum =
            later.resets || (earlier.accumulates && morally_strong(earlier, later));
        if (needs_whole_sum && other.signs.adds_blindly) continue;
        // A strong read that saw a strong write is ordered after it, and so is all that follows.
        const LaneMask witnesses = other.lanes_touching(word, bytes);
        const Pairing open = open_lanes(at, word, bytes, kVisible);
        if (open.earlier != witnesses ||
            (other.home() == later.home() && other.warp == later.warp &&
             (open.later & ~witnesses) == 0)) {
          return true;
        }
      } else if (earlier.is_plain_store() && other.is_plain_store() &&
                 open_lanes(at, word, bytes, kVisible).earlier == 0) {
        // A history keeps two plain stores to one byte only if they stored the same value, or if
        // the byte is suspect already.
        return true;
      }
    }
  }
  return false;
}

ByteMask Judge::read_since(History history, const Record& write) const {
  ByteMask bytes = 0;
  for (const History list : {histories_.reads(history), histories_.writes(history)}) {
    for (History at = list; at != 0; at = histories_[at].next) {
      const Record& other = histories_.record(histories_[at].record);
      if (other.kind != AccessKind::kWrite && other.serial > write.serial)
        bytes |= histories_[at].bytes;
    }
  }
  return bytes;
}

bool Judge::repeats_a_store(History history, std::uint64_t word, ByteMask bytes,
                            bool changes) const {
  if (changes && !probe_.replicates(probe_.record)) return false;
  return !each_in(histories_.writes(history), bytes, [&](History at, const Record& earlier) {
    return !earlier.is_plain_store() || (changes && !probe_.replicates(earlier)) ||
           open_lanes(at, word, bytes, kVisible).earlier == 0;
  });
}

void Judge::check_proxies(History history, const Record& earlier, std::uint64_t word,
                          ByteMask bytes) {
  const Record& later = probe_.record;
  const LaneMask unfenced = unfenced_lanes(earlier) & earlier.lanes_touching(word, bytes);
  if (unfenced == 0) return;
  const bool used_up =
      later.kind == AccessKind::kWrite && (bytes & ~read_since(history, earlier)) == 0;
  pass_on({used_up ? Problem::kUnfencedAfterUse : Problem::kUnfenced, earlier, unfenced,
           later.lanes, word * kWordBytes + std::countr_zero(bytes)},
          bytes);
}

void Judge::check_misuse(History history, History at, std::uint64_t word, ByteMask bytes) {
  const Record& earlier = histories_.record(histories_[at].record);
  // Of an mbarrier's bytes, only the latest use and the latest write say what they hold now.
  const History list = earlier.writes() ? histories_.writes(history) : histories_.reads(history);
  for (History newer = list; earlier.role != Role::kData && newer != at;
       newer = histories_[newer].next)
    bytes &= ~histories_[newer].bytes;
  if (const auto misuse = misuse_of(probe_, earlier, word, bytes & histories_[at].bytes)) {
    const Pairing& lanes = misuse->lanes;
    pass_on({misuse->problem, earlier, lanes.earlier, lanes.later,
             word * kWordBytes + std::countr_zero(lanes.bytes)},
            lanes.bytes);
  }
}

// Triton lets a copy overwrite the word that tcgen05.alloc has stored, in every kernel that loads
// its tiles by TMA.
bool Judge::holds_allocated_address(History history) const {
  const History writes = histories_.writes(history);
  return writes != 0 && probe_.record.kind == AccessKind::kWrite &&
         probe_.warp.kernel().traits_of(*histories_.record(histories_[writes].record).op).tensor ==
             TensorAction::kAllocate;
}

// What can still be wrong with an access that is ordered before the probe.
void Judge::check_ordered(History history, const Record& earlier, std::uint64_t word,
                          ByteMask bytes) {
  const Record& later = probe_.record;
  const bool crosses = crosses_proxies(earlier, later);
  if (crosses && holds_allocated_address(history)) return;
  const bool fenced_nearby =
      earlier.home() == later.home() && crosses && unfenced_lanes(earlier) == 0;
  if (!fenced_nearby && is_unfinished(probe_, earlier)) {
    pass_on({Problem::kUnfinished, earlier, earlier.lanes_touching(word, bytes), later.lanes,
             word * kWordBytes + std::countr_zero(bytes)},
            bytes);
  } else if (crosses) {
    check_proxies(history, earlier, word, bytes);
  }
}

bool Judge::examine(History history, std::uint64_t word, ByteMask bytes, ByteMask changed) {
  const Record& later = probe_.record;
  const bool repeats =
      later.is_plain_store() && repeats_a_store(history, word, bytes, (changed & bytes) != 0);
  if (!repeats && meets_forgotten_reads(history)) races_.met_forgotten_reads(probe_, word, bytes);
  // A store that changes nothing can do no new harm, and every thread of a grid may make one. So
  // it is compared with only enough of the others to name them in the warning.
  constexpr unsigned kMostRepeats = 32;
  unsigned repeated = 0;
  bool contested = repeats;
  each_rival(history, bytes, [&](History at, const Record& earlier) {
    const Pairing open = open_lanes(at, word, bytes, plane_for(earlier, later));
    if (open.earlier == 0 || probe_.knows(kInPractice, earlier, open.earlier))
      check_ordered(history, earlier, word, bytes & histories_[at].bytes);
    if (open.earlier == 0) {
      if (may_be_misuse(probe_, earlier)) check_misuse(history, at, word, bytes);
      return true;
    }
    // Either order of two strong stores leaves the same value.
    if (later.kind == AccessKind::kWrite && earlier.kind == AccessKind::kWrite &&
        morally_strong(earlier, later) && (changed & bytes) == 0) {
      return true;
    }
    if (repeats && probe_.may_have_missed_read(earlier))
      races_.met_forgotten_reads(probe_, word, bytes);
    const bool same_init = later.init_count != 0 && later.init_count == earlier.init_count;
    const bool harmless = same_init || (repeats && !earlier.asynchronous && !earlier.scope);
    if (earlier.writes() ? excused(history, at, word, bytes) : harmless) return true;
    const bool waits =
        pass_on({harmless ? Problem::kSameValue : problem_of(probe_, earlier, open), earlier,
                 open.earlier, open.later, word * kWordBytes + std::countr_zero(open.bytes)},
                open.bytes);
    // An invalidated mbarrier's bytes still must not be reused before a commit has arrived.
    contested |= same_init || (waits && earlier.writes() && later.writes()) ||
                 earlier.tensor == TensorAction::kCommit;
    return !harmless || ++repeated < kMostRepeats;
  });
  return contested;
}

bool Judge::pass_on(const Conflict& conflict, ByteMask bytes) {
  // A conflict with another warp needs another barrier than one within the warp.
  const std::tuple key{conflict.earlier.op, conflict.problem,
                       conflict.earlier.warp == probe_.record.warp};
  const bool is_new = std::find(reported_.begin(), reported_.end(), key) == reported_.end();
  if (is_new) reported_.push_back(key);
  return races_.add(probe_, conflict, bytes, is_new);
}

}  // namespace gpusim::check
