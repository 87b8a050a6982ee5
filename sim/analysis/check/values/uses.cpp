#include "sim/analysis/check/values/uses.h"

#include <algorithm>

#include "sim/core/machine/describe.h"
#include "sim/core/machine/generated.h"

namespace gpusim::check {

SourceId Uses::note(Source::Kind kind, const Warp& warp, const Op& op, LaneMask lanes) {
  const auto [entry, is_new] = noted_.try_emplace({kind, &op});
  if (is_new) entry->second = sources_.find(kind, warp.kernel(), op);
  sources_[entry->second].site = warp.site(op, lanes);
  return entry->second;
}

Causes Uses::unwritten_memory(const Warp& warp, const Op& op, LaneMask lanes,
                              std::uint64_t address) {
  const SourceId id = note(Source::Kind::kMemory, warp, op, lanes);
  sources_[id].what = describe_address(warp, address);
  return still_open(sets().of(id));
}

Causes Uses::unwritten_register(const Warp& warp, const Op& op, LaneMask lanes,
                                RegisterNumber number) {
  if (is_generated(warp.kernel(), op)) return kNoCauses;
  const SourceId id = note(Source::Kind::kRegister, warp, op, lanes);
  if (std::exchange(named_.try_emplace(id, kNoRegister).first->second, number) != number)
    sources_[id].what = "register " + warp.kernel().register_name(number);
  return still_open(sets().of(id));
}

Causes Uses::absent_lane(const Warp& warp, const Op& op, LaneMask lanes) {
  // Unlike unwritten bytes, such a value cannot be padding.
  return still_open(computed(sets().of(note(Source::Kind::kAbsentLane, warp, op, lanes))));
}

Causes Uses::failed_request(const Warp& warp, const Op& op, LaneMask lanes) {
  return still_open(computed(sets().of(note(Source::Kind::kFailedRequest, warp, op, lanes))));
}

Causes Uses::stored(const Warp& warp, const Op& op, Doubt doubt) {
  if (follows_races()) use(warp, op, doubt, "a result");
  // Generated code stores whatever a launch is to show, unwritten lanes too.
  if (follows_races() || (is_generated(warp.kernel(), op) && !is_computed(doubt.causes)))
    return kNoCauses;
  return sets().stored_by(doubt.causes, note(Source::Kind::kStore, warp, op, doubt.lanes));
}

Causes Uses::still_open(Causes causes) {
  const auto [entry, is_new] = open_.try_emplace(causes);
  if (is_new) {
    entry->second = sets().without(causes, [&](SourceId id) {
      return follows_races() ? races_[id].is_settled() : reported_.contains(id);
    });
  }
  return entry->second;
}

Causes Uses::for_steering(Causes causes) {
  return without_stale(
      causes, [](const OpenRaces::Race& race) { return race.exchange < Exchange::kMissedBarrier; });
}

Causes Uses::compared(Causes causes, OpenRaces::Test test) {
  return without_stale(causes, [&](OpenRaces::Race& race) {
    race.test = std::max(race.test, test);
    return race.exchange == Exchange::kValueOnly;
  });
}

bool Uses::only_saves_work(Causes causes, std::optional<bool> works) {
  bool any_new = false;
  bool all_old = true;
  for (const RaceId id : sets()[stale(causes)].sources) {
    if (races_[id].test == OpenRaces::Test::kAgainstValue) return false;
    any_new |= races_[id].age == OpenRaces::Age::kNew;
    all_old &= races_[id].age == OpenRaces::Age::kOld;
  }
  return !works || (*works ? !any_new : !all_old);
}

Causes Uses::loaded(Causes causes) {
  if (follows_races()) return causes;
  return sets().without(causes,
                        [&](SourceId id) { return sources_[id].kind != Source::Kind::kMemory; });
}

bool Uses::is_reloaded_in(Causes causes, const Detour& detour, const Kernel& kernel) {
  const std::vector<SourceId>& ids = sets()[causes].sources;
  return follows_races() && std::any_of(ids.begin(), ids.end(), [&](RaceId id) {
           return races_[id].load != nullptr && detour.holds(kernel.pc_of(*races_[id].load));
         });
}

void Uses::use(const Warp& warp, const Op& op, Doubt doubt, std::string_view how) {
  const auto site = [&] { return warp.site(op, doubt.lanes, "the value is used here"); };
  for (const SourceId id : sets()[doubt.causes].sources) {
    open_.clear();
    if (follows_races()) {
      OpenRaces::Race& race = races_[id];
      if (race.uses++ == 0 && !is_generated(warp.kernel(), op) && &op != race.load)
        race.first_use = site();
    } else if (reported_.insert(id).second) {
      findings_.add(sources_[id].rule(), warp.kernel(), op, op, [&](Finding& finding) {
        finding.sites = {site()};
        sources_[id].describe(finding, how);
      });
    }
  }
}

void Uses::note_racing_words(std::span<const Suspicion> suspicions, bool for_guesses) {
  for (const Suspicion& suspicion : suspicions) {
    if (suspicion.race && (for_guesses || races_[*suspicion.race].exchange == Exchange::kValueOnly))
      racing_words_.emplace(*suspicion.race, suspicion.word);
  }
}

Causes Uses::merged_into(Causes causes, std::uint64_t address) {
  if (racing_words_.empty()) return causes;
  return sets().without(causes, [&](RaceId id) {
    return races_[id].exchange == Exchange::kValueOnly &&
           racing_words_.contains({id, address / kWordBytes});
  });
}

void Uses::guessed(const Warp& warp, const Op& op, Doubt doubt, const Request& request,
                   const Access& access) {
  if (!follows_races()) {
    // With no way to try again, an unwritten guess decides whether the swap happens.
    const Kernel& kernel = warp.kernel();
    if (!CodeGraph::of(kernel).steers(kernel.pc_of(op))) use(warp, op, doubt, "an operand");
    return;
  }
  for (const unsigned lane : EachLane(doubt.lanes & access.lanes)) {
    for (std::uint64_t offset = 0; offset < request.bytes; offset += kWordBytes) {
      const std::uint64_t word = (access.address(lane) + offset) / kWordBytes;
      doubt.causes = sets().without(doubt.causes, [&](RaceId id) {
        return racing_words_.contains({id, word});
      });
    }
  }
  use(warp, op, doubt, "an operand");
}

void Uses::tested(Causes causes) {
  if (!follows_races()) return;
  for (const RaceId id : sets()[causes].sources) {
    if (!races_[id].is_strong()) continue;
    races_[id].is_flag = true;
    open_.clear();
  }
}

}  // namespace gpusim::check
