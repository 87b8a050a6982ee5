// Decides whether one access, the probe, is ordered after those in a word's history.
//
// A read is compared with the earlier writes, and a write with everything. An earlier access is
// ordered if the probe's clock includes its `done` moment, or if program order covers it. screen()
// asks that of whole accesses, which usually settles it. Otherwise examine() asks it of the lanes
// that touch one word, and reports the conflicts.
#pragma once

#include <boost/container/small_vector.hpp>

#include "sim/analysis/check/explain/conflict.h"
#include "sim/analysis/check/shadow/histories.h"
#include "sim/analysis/check/shadow/repeated_loads.h"

namespace gpusim::check {

/// The plane in which `earlier` has to be known to `later`, which conflicts with it. Even a load
/// needs a release before another block's store: without one, Hopper lets it see that store.
inline Plane plane_for(const Record& earlier, const Record& later) {
  const bool needs_release =
      earlier.writes() || (later.is_ordinary() && later.home() != earlier.home());
  return earlier.is_ordinary() && needs_release ? kVisible : kExecuted;
}

/// Whether `later` needs a proxy fence after `earlier`.
inline bool crosses_proxies(const Record& earlier, const Record& later) {
  return later.proxy != Proxy::kGeneric && earlier.proxy == Proxy::kGeneric &&
         earlier.role == Role::kData;
}

/// Whether `earlier` is ordered before the probe by program order, or because any lane of its warp
/// speaks for the rest.
bool ordered_within_warp(const Probe& probe, const Record& earlier, Plane plane);
/// True if all of `earlier` is ordered before all of the probe, which needs no look at addresses.
inline bool wholly_ordered(const Probe& probe, const Record& earlier, Plane plane) {
  return (earlier.lanes & ~probe.known_lanes(probe.view.known, plane, earlier)) == 0 ||
         ordered_within_warp(probe, earlier, plane);
}

/// What can be said of all the words that have one history, without knowing which lanes touch them.
enum class Screening : std::uint8_t {
  kClear,
  kAlike,  ///< The words all lack a proxy fence, and examining one of them will do.
  kByWord,
};

class Judge {
 public:
  Judge(const Histories& histories, Findings& findings, RepeatedLoads& repeated, const Probe& probe)
      : histories_(histories), findings_(findings), repeated_(repeated), probe_(probe) {}

  Screening screen(History history, ByteMask bytes, bool in_shared) const {
    const Record& later = probe_.record;
    Screening result = Screening::kClear;
    for (History at = later.writes() ? history : histories_[history].writes; at != 0;
         at = histories_[at].next) {
      if ((histories_[at].bytes & bytes) == 0) continue;
      const Record& earlier = histories_.record(histories_[at].record);
      if (&earlier == &later || morally_strong(earlier, later)) continue;
      if (!wholly_ordered(probe_, earlier, plane_for(earlier, later))) return Screening::kByWord;
      const LaneMask unfenced =
          crosses_proxies(earlier, later) ? unfenced_lanes(earlier, in_shared) : 0;
      if (unfenced == 0) continue;
      if (unfenced != earlier.lanes) return Screening::kByWord;
      result = Screening::kAlike;
    }
    return result;
  }

  /// Reports one word's conflicts. `changed` are the bytes that a store gave another value.
  /// Returns true if the probe only repeats what an unordered store has put there.
  bool examine(History history, std::uint64_t word, ByteMask bytes, ByteMask changed);

 private:
  struct Pairing {
    LaneMask earlier = 0;  // The earlier access's unordered lanes; none if there is no conflict.
    LaneMask later = 0;
  };

  Pairing unordered_lanes(const Histories::Node& node, std::uint64_t word, ByteMask bytes,
                          Plane plane) const;
  LaneMask unfenced_lanes(const Record& earlier, bool in_shared) const;
  bool excused(History history, History write, std::uint64_t word, ByteMask bytes) const;
  ByteMask read_since(History history, const Record& write) const;
  void report_once(const Conflict& conflict);

  const Histories& histories_;
  Findings& findings_;
  RepeatedLoads& repeated_;
  const Probe& probe_;
  boost::container::small_vector<std::pair<const Op*, Conflict::Problem>, 4> reported_;
};

}  // namespace gpusim::check
