// Suspect values that steer: branches, and the guess of a compare-and-swap.
#include <algorithm>

#include "sim/analysis/check/values/value_flow.h"
#include "sim/core/machine/loops.h"

namespace gpusim::check {

void ValueFlow::branch(const Step& step, LaneMask taken, Doubt guard) {
  const Warp& warp = step.warp;
  const Pc pc = kernel_.pc_of(step.op);
  Doubt doubt = guard;
  if (kernel_.hardware.lockstep && step.traits.guarded) {
    // The branch asks whether a scalar is zero, which one sound bit may settle.
    for (unsigned i = 0; i < step.uses.size(); ++i) {
      const std::span<const Mark> marks = read(step, step.uses[i], 1);
      if ((*warp.row(step.op.slots[i]) & ~(marks.empty() ? 0 : marks.front().bits)) != 0) return;
    }
    if (step.traits.guard == kNoRegister) doubt = doubt_in_inputs(step, warp.active(), false);
  } else {
    uses_.use(warp, step.op, doubt_in_inputs(step, warp.active(), false), "a branch");
  }
  if (!doubt) return;

  const Detour& detour = detours_.at(pc);
  doubt = weigh_branch(step, detour, taken, doubt);
  if (!doubt) return;
  std::vector<Rehearsal::Target> shared_stores;
  if (step.traits.is_opaque || uses_.is_reloaded_in(doubt.causes, detour, kernel_) ||
      detours_.has_effects_in(detour, warp, doubt.lanes, step.state.registers, rehearsal(),
                              follows_unsure_stores() ? &shared_stores : nullptr)) {
    doubt = for_steering(doubt);
    uses_.use(warp, step.op, doubt, "a branch");
    // What the branch computes may yet end a loop that retries a stale value.
    doubt.causes = uses_.stale(doubt.causes);
    shared_stores.clear();
  }
  if (!doubt) return;
  mark_unsure(step, shared_stores, doubt.causes);
  if (detour.join) warp.watch(*detour.join);
  std::vector<Excursion>& excursions = step.state.excursions;
  const auto same = std::find_if(excursions.begin(), excursions.end(),
                                 [&](const Excursion& one) { return one.detour == &detour; });
  Excursion& excursion =
      same != excursions.end() ? *same : excursions.emplace_back(Excursion{&detour});
  excursion.doubt = join(excursion.doubt, {doubt.lanes, computed(doubt.causes)});
}

void ValueFlow::rejoin(const Step& step) {
  for (Excursion& excursion : step.state.excursions) {
    const Detour& detour = *excursion.detour;
    const Doubt back{excursion.doubt.lanes & step.warp.active(), excursion.doubt.causes};
    if (detour.join != kernel_.pc_of(step.op) || back.lanes == 0) continue;
    taint_skipped_stores(step, excursion, back.lanes);
    end_excursion(step, excursion, back.lanes);
    // A branch around code that no lane is active in leaves the scalars as they would have been.
    const bool skips_lanes = kernel_.traits[detour.branch].guard != kNoRegister;
    for (const RegisterUse& result : detour.results) {
      if (!result.is_scalar || !skips_lanes) taint(step, result, back);
    }
  }
  std::erase_if(step.state.excursions, [](const Excursion& one) { return one.doubt.lanes == 0; });
}

// A lane that went round a store might have made it, somewhere in its array.
void ValueFlow::taint_skipped_stores(const Step& step, const Excursion& excursion, LaneMask lanes) {
  if (excursion.detour->array_stores.empty()) return;
  for (const auto& store : excursion.stores) lanes &= ~lane_bit(std::get<0>(store));
  for (const Pc pc : excursion.detour->array_stores) {
    const PackedArray& array = kernel_.arrays[kernel_.traits[pc].array];
    for (const unsigned lane : EachLane(lanes)) {
      const std::uint64_t start = step.warp.row(array.frame_pointer)[lane] + array.offset;
      if (start + array.size <= step.warp.stacks().local_size())
        write_memory(step, lane,
                     {kLocalWindow + start, array.size, {0xFF, excursion.doubt.causes}});
    }
  }
}

void ValueFlow::end_excursion(const Step& step, Excursion& excursion, LaneMask lanes) {
  excursion.doubt.lanes &= ~lanes;
  std::erase_if(excursion.stores, [&](const auto& store) {
    const auto [lane, address, bytes] = store;
    if (has_lane(lanes, lane))
      write_memory(step, lane, {address, bytes, {0xFF, excursion.doubt.causes}});
    return has_lane(lanes, lane);
  });
}

// The swap happens only if the guess was right, so what was computed from the guess is right then.
// That also goes for the registers of the loop around it, which a failure makes it compute anew.
void ValueFlow::note_guess(const Step& step, LaneMask lanes) {
  WarpState& state = step.state;
  const Doubt guess = state.guess = doubt_in(step, step.uses[step.traits.guess], lanes);
  if (!guess) return;
  state.guessing = true;
  uses_.tested(guess.causes);
  const std::vector<SourceId>& guessed = uses_.sets()[guess.causes].sources;
  const auto verified = [&](Causes causes) {
    return uses_.sets().without(causes, [&](SourceId source) {
      return std::binary_search(guessed.begin(), guessed.end(), source);
    });
  };
  state.operands.causes = verified(state.operands.causes);
  for (Excursion& excursion : state.excursions) {
    if (verified(excursion.doubt.causes) == kNoCauses) excursion.doubt.lanes &= ~guess.lanes;
  }

  const std::optional<Loop> loop = innermost_loop(kernel_, kernel_.pc_of(step.op));
  if (!loop) return;
  const DefUse& graph = CodeGraph::of(kernel_).values();
  for (const unsigned lane : EachLane(guess.lanes)) {
    state.registers.change_lane(lane, [&](RegisterNumber number, Mark& mark) {
      const std::span<const Pc> writers = graph.writers(number);
      const bool in_loop = std::any_of(writers.begin(), writers.end(),
                                       [&](Pc pc) { return loop->holds(kernel_.ranks[pc]); });
      if (!in_loop || mark.causes == kNoCauses) return;
      mark.causes = verified(mark.causes);
      if (mark.causes == kNoCauses) mark.bits = 0;
    });
  }
}

}  // namespace gpusim::check
