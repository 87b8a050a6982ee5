// Compares one access, the probe, with those in a word's history.
//
// A read is compared with the earlier writes, and a write with everything. screen() asks whether
// whole accesses are ordered, which usually settles it. Otherwise examine() asks that of the lanes
// that touch one word, and passes the conflicts on.
#pragma once

#include <boost/container/small_vector.hpp>
#include <tuple>

#include "sim/analysis/check/shadow/histories.h"
#include "sim/analysis/check/shadow/misuse.h"
#include "sim/analysis/check/shadow/open_races.h"
#include "sim/analysis/check/shadow/pairing.h"

namespace gpusim::check {

/// What can be said of all the words that have one history, without knowing which lanes touch them.
enum class Screening : std::uint8_t {
  kClear,
  kAlike,  ///< The words all lack a proxy fence, and examining one of them will do.
  kByWord,
};

class Judge {
 public:
  Judge(const Histories& histories, OpenRaces& races, const Probe& probe, bool in_shared)
      : histories_(histories), races_(races), probe_(probe), in_shared_(in_shared) {}

  Screening screen(History history, ByteMask bytes) const {
    const Record& later = probe_.record;
    if (meets_forgotten_reads(history)) return Screening::kByWord;
    Screening result = Screening::kClear;
    each_rival(history, bytes, [&](History /*at*/, const Record& earlier) {
      if (!wholly_ordered(probe_, earlier, plane_for(earlier, later)) ||
          may_be_misuse(probe_, earlier)) {
        result = Screening::kByWord;
      } else if (const LaneMask unfenced =
                     crosses_proxies(earlier, later) ? unfenced_lanes(earlier) : 0) {
        result = unfenced == earlier.lanes ? Screening::kAlike : Screening::kByWord;
      } else if (earlier.home() != later.home() && is_unfinished(probe_, earlier)) {
        result = Screening::kAlike;
      }
      return result != Screening::kByWord;
    });
    return result;
  }

  /// Passes on one word's conflicts. `changed` are the bytes that a store gave another value.
  /// Returns true if the probe is a store, and another store may have been the last as well.
  bool examine(History history, std::uint64_t word, ByteMask bytes, ByteMask changed);

 private:
  /// Calls `visit(node, record)` for the accesses that the probe must be ordered after, for as long
  /// as it returns true.
  template <class Visit>
  void each_rival(History history, ByteMask bytes, Visit visit) const {
    if (!probe_.record.writes() || each_in(histories_.reads(history), bytes, visit))
      each_in(histories_.writes(history), bytes, visit);
  }

  template <class Visit>
  bool each_in(History list, ByteMask bytes, Visit visit) const {
    const Record& later = probe_.record;
    if (later.scope && list != 0 && can_skip(list)) return true;
    for (History at = list; at != 0; at = histories_[at].next) {
      if ((histories_[at].bytes & bytes) == 0) continue;
      const Record& earlier = histories_.record(histories_[at].record);
      if (&earlier != &later && needs_order(probe_, earlier) && !visit(at, earlier)) return false;
    }
    return true;
  }

  bool meets_forgotten_reads(History history) const {
    return probe_.record.writes() && histories_[history].summary.forgot_reads;
  }
  bool can_skip(History list) const;
  Pairing open_lanes(History at, std::uint64_t word, ByteMask bytes, Plane plane) const;
  LaneMask unfenced_lanes(const Record& earlier) const;
  bool repeats_a_store(History history, std::uint64_t word, ByteMask bytes, bool changes) const;
  bool excused(History history, History write, std::uint64_t word, ByteMask bytes) const;
  ByteMask read_since(History history, const Record& write) const;
  bool holds_allocated_address(History history) const;
  void check_ordered(History history, const Record& earlier, std::uint64_t word, ByteMask bytes);
  void check_proxies(History history, const Record& earlier, std::uint64_t word, ByteMask bytes);
  void check_misuse(History history, History at, std::uint64_t word, ByteMask bytes);
  /// Returns whether the report waits for a use of the value.
  bool pass_on(const Conflict& conflict, ByteMask bytes);

  const Histories& histories_;
  OpenRaces& races_;
  const Probe& probe_;
  bool in_shared_;
  boost::container::small_vector<std::tuple<const Op*, Conflict::Problem, bool>, 4> reported_;
};

}  // namespace gpusim::check
