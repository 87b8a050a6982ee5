#include "sim/analysis/check/shadow/verdict.h"

#include <algorithm>

namespace gpusim::check {

using Problem = Conflict::Problem;

namespace {

// Whether the probe follows `earlier`, an operation of its own warp, with no wait between them.
bool keeps_program_order(const Probe& probe, const Record& earlier) {
  if (earlier.wait_queue == 0) return !earlier.asynchronous;
  const Record& later = probe.record;
  if (!earlier.asynchronous) return !later.asynchronous || later.writes();
  return (earlier.wait_queue &
          wait_queues_that(probe.warp.kernel(), *later.op, &WaitQueue::accesses_in_order)) != 0;
}

}  // namespace

bool ordered_within_warp(const Probe& probe, const Record& earlier, Plane plane) {
  const Record& later = probe.record;
  const bool same_warp = earlier.cluster == later.cluster && earlier.warp == later.warp;
  // Before it invalidates an mbarrier, libcu++ lets one lane sign off for its whole warp.
  if (earlier.whole_warp || later.role == Role::kMbarrierInval) {
    const LaneMask known = probe.known_lanes(probe.view.known, plane, earlier);
    return (same_warp && keeps_program_order(probe, earlier)) ||
           (known & first_lanes(probe.warp.width())) != 0;
  }
  // Program order is enough if each lane accesses the same bytes as it did before.
  const bool lane_for_lane = (earlier.lanes == later.lanes && lane_count(later.lanes) == 1) ||
                             (earlier.shape && earlier.shape == later.shape &&
                              earlier.base == later.base && !earlier.shape->lanes_overlap());
  return same_warp && lane_for_lane &&
         (earlier.lanes & ~probe.order.own_lanes(earlier.done.actor, earlier.done.epoch)) == 0;
}

Judge::Pairing Judge::unordered_lanes(const Histories::Node& node, std::uint64_t word,
                                      ByteMask bytes, Plane plane) const {
  const Record& earlier = histories_.record(node.record);
  const Record& later = probe_.record;
  if (ordered_within_warp(probe_, earlier, plane)) return {};
  const LaneMask known = probe_.known_lanes(probe_.view.known, plane, earlier);
  if ((earlier.lanes & ~known) == 0) return {};
  const bool same_warp = earlier.cluster == later.cluster && earlier.warp == later.warp;
  const LaneMask own =
      same_warp ? probe_.order.own_lanes(earlier.done.actor, earlier.done.epoch) : 0;
  for (const unsigned byte : EachLane(bytes & node.bytes)) {
    const LaneMask theirs = earlier.lanes_touching(word, 1 << byte);
    LaneMask mine = later.lanes_touching(word, 1 << byte) & probe_.view.lanes;
    const LaneMask unknown = theirs & ~known;
    // Lanes that stored to one byte together stored one value, or have been reported. To a reader,
    // any of them will do.
    const bool any_will_do = earlier.is_plain_store() && !later.writes();
    if (any_will_do && unknown != theirs) continue;
    if (any_will_do || lane_count(unknown) == 1) mine &= ~(unknown & own);
    if (unknown != 0 && mine != 0) return {unknown, mine};
    // Accesses of whole words have the same lanes in every byte.
    if ((!earlier.shape || earlier.shape->bytes() % kWordBytes == 0) &&
        (!later.shape || later.shape->bytes() % kWordBytes == 0)) {
      break;
    }
  }
  return {};
}

LaneMask Judge::unfenced_lanes(const Record& earlier, bool in_shared) const {
  const Record& later = probe_.record;
  const LaneMask fenced =
      later.proxy == Proxy::kTensorMap
          ? probe_.cluster.tensor_map_fenced(probe_.order, probe_.view, later.base, earlier.cluster,
                                             earlier.done)
          : probe_.known_lanes(probe_.view.known, in_shared ? kAsyncShared : kAsyncGlobal, earlier);
  return earlier.whole_warp && (fenced & first_lanes(probe_.warp.width())) != 0
             ? 0
             : earlier.lanes & ~fenced;
}

// Whether an unordered `write` is harmless after all: the probe is ordered after a strong read that
// saw it, or reads after another store of the same value.
bool Judge::excused(History history, History write, std::uint64_t word, ByteMask bytes) const {
  const Record& earlier = histories_.record(histories_[write].record);
  bytes &= histories_[write].bytes;
  for (History at = history; at != 0; at = histories_[at].next) {
    const Histories::Node& node = histories_[at];
    const Record& other = histories_.record(node.record);
    if (at == write || &other == &probe_.record || (bytes & ~node.bytes) != 0) continue;
    // A strong read that saw a strong write is ordered after it, and so is all that follows.
    const bool saw_it = !earlier.asynchronous && other.observes() &&
                        other.serial > earlier.serial && morally_strong(earlier, other);
    // A history keeps two plain stores to one byte only if they stored the same value.
    const bool same_value =
        !probe_.record.writes() && earlier.is_plain_store() && other.is_plain_store();
    if (saw_it) {
      const LaneMask witnesses = other.lanes_touching(word, bytes);
      const Pairing open = unordered_lanes(node, word, bytes, kVisible);
      if (open.earlier != witnesses ||
          (other.home() == probe_.record.home() && other.warp == probe_.record.warp &&
           (open.later & ~witnesses) == 0)) {
        return true;
      }
    } else if (same_value && unordered_lanes(node, word, bytes, kVisible).earlier == 0) {
      return true;
    }
  }
  return false;
}

ByteMask Judge::read_since(History history, const Record& write) const {
  ByteMask bytes = 0;
  for (History at = history; at != 0; at = histories_[at].next) {
    const Record& other = histories_.record(histories_[at].record);
    if (other.kind != AccessKind::kWrite && other.serial > write.serial)
      bytes |= histories_[at].bytes;
  }
  return bytes;
}

bool Judge::examine(History history, std::uint64_t word, ByteMask bytes, ByteMask changed) {
  const Record& later = probe_.record;
  const bool in_shared = in_window(word * kWordBytes, kSharedWindow);
  const auto each_conflict = [&](History first, auto visit) {
    for (History at = first; at != 0; at = histories_[at].next) {
      const Record& earlier = histories_.record(histories_[at].record);
      if ((histories_[at].bytes & bytes) != 0 && &earlier != &later &&
          !morally_strong(earlier, later)) {
        visit(at, earlier, unordered_lanes(histories_[at], word, bytes, plane_for(earlier, later)));
      }
    }
  };

  bool repeats = false;
  if (later.is_plain_store() && (changed & bytes) == 0) {
    each_conflict(histories_[history].writes,
                  [&](History /*at*/, const Record& earlier, Pairing open) {
                    repeats |= open.earlier != 0 && earlier.is_plain_store();
                  });
  }
  each_conflict(
      later.writes() ? history : histories_[history].writes,
      [&](History at, const Record& earlier, Pairing open) {
        const ByteMask overlap = bytes & histories_[at].bytes;
        const std::uint64_t address = word * kWordBytes + std::countr_zero(overlap);
        if (open.earlier != 0 && !(earlier.writes() && excused(history, at, word, bytes))) {
          const bool harmless = repeats && !earlier.asynchronous && !earlier.scope;
          if (harmless && !earlier.writes()) return;
          report_once({harmless ? Problem::kSameValue : Problem::kUnordered, earlier, open.earlier,
                       open.later, address});
        } else if (open.earlier == 0 && crosses_proxies(earlier, later)) {
          const LaneMask unfenced =
              unfenced_lanes(earlier, in_shared) & earlier.lanes_touching(word, overlap);
          if (unfenced == 0) return;
          const bool used_up =
              later.kind == AccessKind::kWrite && (overlap & ~read_since(history, earlier)) == 0;
          report_once({used_up ? Problem::kUnfencedAfterUse : Problem::kUnfenced, earlier, unfenced,
                       later.lanes, address});
        }
      });
  return repeats;
}

void Judge::report_once(const Conflict& conflict) {
  if (conflict.problem == Problem::kUnordered && repeated_.takes_over(probe_, conflict)) return;
  const std::pair key{conflict.earlier.op, conflict.problem};
  if (std::find(reported_.begin(), reported_.end(), key) != reported_.end()) return;
  reported_.push_back(key);
  report(findings_, probe_, conflict);
}

}  // namespace gpusim::check
