// Stale values that are used as flags. Such a value may be retried until it changes, it may save
// work, and a test may keep it from being used. Exchange says how much more it may do.
#include <algorithm>

#include "sim/analysis/check/values/value_flow.h"

namespace gpusim::check {
namespace {

using Race = OpenRaces::Race;

bool is_any(const Race& /*race*/) { return true; }
bool is_value_only(const Race& race) { return race.exchange == Exchange::kValueOnly; }
bool is_told_from_a_blank(const Race& race) { return race.test == OpenRaces::Test::kEquality; }
bool may_be_own_flag(const Race& race) {
  return race.exchange == Exchange::kData && is_told_from_a_blank(race);
}

}  // namespace

template <class Which>
void ValueFlow::accept(const Step& step, unsigned lane, Causes causes, Which which) {
  if (causes == kNoCauses) return;
  const std::vector<SourceId>& accepted = uses_.sets()[causes].sources;
  step.state.registers.change_lane(lane, [&](RegisterNumber number, Mark& mark) {
    const Causes rest = uses_.sets().without(
        mark.causes, [&](SourceId id) { return std::ranges::binary_search(accepted, id); });
    if (rest != mark.causes && which(number)) mark = {rest != kNoCauses ? mark.bits : 0, rest};
  });
}

// A fence before the write and one after the load make the word a flag, or part of a sequence lock.
void ValueFlow::acquired(const Warp& warp, LaneMask lanes) {
  if (!uses_.follows_races()) return;
  for (const unsigned lane : EachLane(lanes)) {
    state_of(warp).registers.change_lane(lane, [&](RegisterNumber /*number*/, Mark& mark) {
      mark.causes =
          uses_.without_stale(mark.causes, [](const Race& race) { return race.follows_fence; });
      if (mark.causes == kNoCauses) mark.bits = 0;
    });
  }
}

Doubt ValueFlow::weigh_comparison(const Step& step, Doubt doubt) {
  using Test = OpenRaces::Test;
  if (!doubt || !uses_.follows_races()) return doubt;
  const DefUse& graph = CodeGraph::of(kernel_).values();
  const auto variables =
      std::ranges::count_if(graph.inputs(kernel_.pc_of(step.op)),
                            [&](RegisterNumber number) { return !graph.writers(number).empty(); });
  const Test test = step.traits.tests_equality ? Test::kEquality
                    : variables < 2            ? Test::kAgainstConstant
                                               : Test::kAgainstValue;
  return {doubt.lanes, uses_.compared(doubt.causes, test)};
}

// In lockstep, a mask has one set of causes for all its lanes.
Causes ValueFlow::causes_in_lane(const Step& step, Doubt guard, unsigned lane) {
  if (kernel_.hardware.lockstep) return guard.causes;
  return doubt_in(step, {.bits = 1, .number = step.traits.guard}, lane_bit(lane)).causes;
}

Doubt ValueFlow::weigh_guard(const Step& step, LaneMask running, Doubt guard) {
  if (!guard || uses_.stale(guard.causes) == kNoCauses) return guard;
  Doubt rest;
  for (const unsigned lane : EachLane(guard.lanes)) {
    Causes causes = uses_.without_stale(causes_in_lane(step, guard, lane), is_value_only);
    const bool works = has_lane(running, lane);
    if (works && !step.traits.is_pure()) {
      accept(step, lane, uses_.only_stale(causes, may_be_own_flag), [&](RegisterNumber number) {
        return std::ranges::find(step.uses, number, &RegisterUse::number) != step.uses.end();
      });
    }
    if (uses_.only_saves_work(causes, works)) causes = uses_.without_stale(causes, is_any);
    // Lockstep code has a mask where other code has a branch, around whatever effects.
    if (kernel_.hardware.lockstep) causes = uses_.for_steering(causes);
    if (causes != kNoCauses) rest = join(rest, {lane_bit(lane), causes});
  }
  return rest;
}

Doubt ValueFlow::weigh_branch(const Step& step, const Detour& detour, LaneMask taken, Doubt doubt) {
  if (uses_.stale(doubt.causes) == kNoCauses) return doubt;
  uses_.tested(uses_.only_stale(doubt.causes, [&](const Race& race) {
    return retries_.repeats(detour, kernel_.pc_of(*race.load));
  }));
  const Retries::Ways& ways = retries_.ways_of(detour);
  const bool lockstep = kernel_.hardware.lockstep;
  // A value that outlasts the branch is used whichever way that goes, unless one way replaces it.
  const auto ends_here = [&](RegisterNumber number) {
    if (!detour.join) return true;
    if (std::ranges::find(detour.results, number, &RegisterUse::number) != detour.results.end())
      return ways.jump_is_idle.has_value();
    const std::span<const Pc> readers = CodeGraph::of(kernel_).values().readers(number);
    return !std::ranges::binary_search(readers, *detour.join) &&
           !is_read_after(kernel_.ops[*detour.join], number);
  };
  Doubt rest;
  for (const unsigned lane : EachLane(doubt.lanes)) {
    Causes causes =
        uses_.without_stale(uses_.still_open(causes_in_lane(step, doubt, lane)), is_value_only);
    std::optional<bool> works;
    if (ways.jump_is_idle && !lockstep) works = has_lane(taken, lane) != *ways.jump_is_idle;
    const bool exits_early = ways.jump_is_idle && uses_.only_saves_work(causes, works);
    if (exits_early && works == false) {
      accept(step, lane, uses_.only_stale(causes, is_told_from_a_blank), ends_here);
    } else if (detour.may_have_effects && (ways.jump_is_idle || !ways.may_trap)) {
      accept(step, lane, uses_.only_stale(causes, may_be_own_flag), ends_here);
    }
    // A branch around masked code leaves the decision to the mask.
    if (exits_early || (lockstep && step.traits.guard != kNoRegister))
      causes = uses_.without_stale(causes, is_any);
    if (causes != kNoCauses) rest = join(rest, {lane_bit(lane), causes});
  }
  return rest;
}

}  // namespace gpusim::check
