// What becomes of a suspect value's sources when it decides a result.
//
// A launch's first run follows unwritten values, and a use is reported at once. Its replay follows
// racing values, and a use confirms their races.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "sim/analysis/check/shadow/open_races.h"
#include "sim/analysis/check/values/detours.h"
#include "sim/analysis/check/values/sources.h"
#include "sim/core/machine/access.h"

namespace gpusim::check {

/// Lanes in which something is suspect, and why.
struct Doubt {
  LaneMask lanes = 0;
  Causes causes = kNoCauses;
  explicit operator bool() const { return causes != kNoCauses; }
};

class Uses {
 public:
  Uses(Findings& findings, Sources& sources, OpenRaces& races)
      : findings_(findings), sources_(sources), races_(races) {}

  bool follows_races() const { return races_.is_replay(); }
  CauseSets& sets() { return sources_.sets; }

  // Sources. `address` is the first unwritten byte that was read.

  Causes unwritten_memory(const Warp& warp, const Op& op, LaneMask lanes, std::uint64_t address);
  Causes unwritten_register(const Warp& warp, const Op& op, LaneMask lanes, RegisterNumber number);
  Causes absent_lane(const Warp& warp, const Op& op, LaneMask lanes);
  Causes failed_request(const Warp& warp, const Op& op, LaneMask lanes);
  /// The value has been put into global memory. A racing one is used by that, and kNoCauses is
  /// left of it.
  Causes stored(const Warp& warp, const Op& op, Doubt doubt);

  /// Without the sources that need no more following.
  Causes still_open(Causes causes);
  /// Without the stale reads that may decide whether something is done.
  Causes for_steering(Causes causes);
  /// Without unwritten registers and absent lanes.
  Causes loaded(Causes causes);
  /// Whether a load that races is among the operations of `detour`, as in a spin on a plain flag.
  bool is_reloaded_in(Causes causes, const Detour& detour, const Kernel& kernel);

  /// `how` is as in "an address".
  void use(const Warp& warp, const Op& op, Doubt doubt, std::string_view how);
  /// The value is retried if it is stale, as a flag's is.
  void tested(Causes causes);
  /// An atomic takes the value for its operand. A bound may go back into the word that it came
  /// from.
  Causes merged_into(Causes causes, std::uint64_t address);
  /// A compare-and-swap takes the value for its guess. That is harmless only if it was loaded from
  /// the same address: any other value says whether the swap is meant to happen.
  void guessed(const Warp& warp, const Op& op, Doubt doubt, const Request& request,
               const Access& access);
  /// Tells guessed() and merged_into() where races are. The latter needs only those of sums.
  void note_racing_words(std::span<const Suspicion> suspicions, bool for_guesses);

  // Stale values.

  /// Without the stale reads of which `drops(race)` is true.
  template <class Drops>
  Causes without_stale(Causes causes, Drops drops) {
    if (!follows_races()) return causes;
    return sets().without(causes,
                          [&](RaceId id) { return races_[id].is_strong() && drops(races_[id]); });
  }
  /// The stale reads of which `keeps(race)` is true, and nothing else.
  template <class Keeps>
  Causes only_stale(Causes causes, Keeps keeps) {
    if (!follows_races()) return kNoCauses;
    return sets().without(causes,
                          [&](RaceId id) { return !races_[id].is_strong() || !keeps(races_[id]); });
  }
  Causes stale(Causes causes) {
    return only_stale(causes, [](const OpenRaces::Race& /*race*/) { return true; });
  }
  /// What is left of `causes` in the result of a comparison.
  Causes compared(Causes causes, OpenRaces::Test test);
  /// Whether a thread's stale values are flags for an early exit: it goes on working while they
  /// are old, and stops once they are new. `works` is empty if that is not known.
  bool only_saves_work(Causes causes, std::optional<bool> works);

 private:
  SourceId note(Source::Kind kind, const Warp& warp, const Op& op, LaneMask lanes);

  Findings& findings_;
  Sources& sources_;
  OpenRaces& races_;
  std::map<std::pair<Source::Kind, const Op*>, SourceId> noted_;
  std::map<SourceId, RegisterNumber> named_;  // The register that a source's text names.
  std::set<SourceId> reported_;
  std::set<std::pair<RaceId, std::uint64_t>> racing_words_;
  std::unordered_map<Causes, Causes> open_;  // Remembers still_open().
};

}  // namespace gpusim::check
