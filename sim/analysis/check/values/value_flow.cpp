#include "sim/analysis/check/values/value_flow.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gpusim::check {

ValueFlow::ValueFlow(const LaunchContext& launch, Findings& findings,
                     SuspectAllocations* allocations, OpenRaces& races)
    : launch_(launch),
      kernel_(launch.kernel),
      allocations_(allocations),
      uses_(findings, allocations != nullptr ? allocations->sources() : own_sources_, races),
      detours_(launch.kernel),
      guesses_(races.is_replay() &&
               std::any_of(kernel_.traits.begin(), kernel_.traits.end(),
                           [](const Traits& traits) { return traits.guess >= 0; })) {}

void ValueFlow::cluster_started(const Cluster& cluster) {
  Resident& resident = clusters_[&cluster];
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    const std::uint64_t start = kSharedWindow + shared_address(rank, 0);
    // Cooperative groups set up their barriers in the driver's part, one bit at a time.
    resident.shared
        .emplace_back(start, launch_.shared_end,
                      !uses_.follows_races() && launch_.shared_end != kernel_.hardware.shared_start)
        .clear(start, kernel_.hardware.shared_start);
    if (kernel_.tensor_blocks != 0)
      resident.tensor.emplace_back(tensor_memory_of(rank), kTensorMemoryBytes,
                                   !uses_.follows_races());
    for (const Warp& warp : cluster.block(rank).warps()) resident.warps.emplace_back(warp);
  }
  if (CodeGraph::of(kernel_).early_reads().empty()) return;
  for (unsigned rank = 0; rank < cluster.size(); ++rank) {
    for (const Warp& warp : cluster.block(rank).warps())
      start_function(warp, kernel_.entry, warp.live());
  }
}

void ValueFlow::cluster_finished(const Cluster& cluster) {
  // The next cluster in its place gets the same room.
  Resident& resident = clusters_.at(&cluster);
  resident.shared.clear();
  resident.tensor.clear();
  resident.warps.clear();
  resident.unsure_stores.clear();
}

Rehearsal& ValueFlow::rehearsal() {
  if (!rehearsal_) numbers_.emplace(kernel_, rehearsal_.emplace(launch_));
  return *rehearsal_;
}

std::span<const Mark> ValueFlow::read(const Step& step, const RegisterUse& use, LaneMask lanes) {
  if (!step.state.registers.has(use.number)) return {};
  const std::span<Mark> marks = step.state.registers.marks(use);
  const unsigned last_lane = step.warp.width() - 1;
  if (use.is_scalar) lanes = ~LaneMask{0};
  LaneMask unread = 0;
  for (unsigned word = 0; word < marks.size(); ++word) {
    if ((marks[word].bits & bits_of(use)) != 0 && marks[word].causes == kNoCauses)
      unread |= lane_bit(word & last_lane) & lanes;
  }
  // The first operation to read an unwritten register is the source that reports name.
  std::pair<Causes, Causes> latest;  // A mark's causes, and what they become.
  const Causes source =
      unread != 0 ? uses_.unwritten_register(step.warp, step.op, unread, use.number) : kNoCauses;
  bool any = false;
  for (unsigned word = 0; word < marks.size(); ++word) {
    Mark& mark = marks[word];
    if ((mark.bits & bits_of(use)) == 0 || !has_lane(lanes, word & last_lane)) continue;
    if (mark.causes != latest.first && mark.causes != kNoCauses)
      latest = {mark.causes, uses_.still_open(mark.causes)};
    mark.causes = mark.causes == kNoCauses ? source : latest.second;
    if (mark.causes == kNoCauses) mark.bits = 0;
    if (mark.facts.term == 0) mark.facts.term = uses_.sets().new_term();
    any |= mark.bits != 0;
  }
  return any ? marks : std::span<Mark>();
}

Doubt ValueFlow::doubt_in(const Step& step, const RegisterUse& use, LaneMask lanes) {
  Doubt doubt;
  const std::span<const Mark> marks = lanes != 0 ? read(step, use, lanes) : std::span<Mark>();
  for (unsigned word = 0; word < marks.size(); ++word) {
    const LaneMask here = use.is_scalar ? lanes : lanes & lane_bit(word & (step.warp.width() - 1));
    if (here != 0 && (marks[word].bits & bits_of(use)) != 0)
      doubt = join(doubt, {here, marks[word].causes});
  }
  return doubt;
}

Doubt ValueFlow::doubt_in_inputs(const Step& step, LaneMask lanes, bool addresses) {
  Doubt doubt;
  for (const RegisterUse& use : step.uses) {
    if (use.reads && use.is_address == addresses) doubt = join(doubt, doubt_in(step, use, lanes));
  }
  return doubt;
}

// The lanes that may or may not execute the operation.
Doubt ValueFlow::doubt_in_guard(const Step& step) {
  const RegisterNumber guard = step.traits.guard;
  if (guard == kNoRegister) return {};
  if (!kernel_.hardware.lockstep)
    return doubt_in(step, {.bits = 1, .number = guard}, step.warp.active());
  Doubt doubt;
  for (unsigned half = 0; half < step.warp.width() / 32; ++half) {
    for (const Mark& mark : read(step, {.bits = 32, .is_scalar = true, .number = guard + half}, 1))
      doubt = join(doubt, {LaneMask{mark.bits} << 32 * half, mark.causes});
  }
  return doubt;
}

LaneMask ValueFlow::reaching(const Step& step, Space space, LaneMask lanes) {
  return lanes & lanes_that_reach(space, step.warp, step.op, [&](unsigned i) {
           return read_words(step.warp, step.op.slots[i], step.uses[i]);
         });
}

std::span<const Mark> ValueFlow::gather(const Step& step, const RegisterUse& use, LaneMask lanes,
                                        Rehearsal::Operand& operand) {
  const std::span<const Mark> marks = read(step, use, lanes);
  if (marks.empty()) return marks;
  operand.suspect.resize(marks.size());
  operand.facts.resize(marks.size());
  for (unsigned word = 0; word < marks.size(); ++word) {
    if (!use.is_scalar && !has_lane(lanes, word & (step.warp.width() - 1))) continue;
    operand.suspect[word] = marks[word].bits & bits_of(use);
    operand.facts[word] = marks[word].facts;
  }
  return marks;
}

void ValueFlow::clear_results(const Step& step, LaneMask lanes) {
  for (const RegisterUse& use : step.uses) {
    if (use.writes)
      step.state.registers.clear(use, lanes, use.writes_partly && !step.traits.is_pure());
  }
}

void ValueFlow::taint(const Step& step, const RegisterUse& use, Doubt doubt) {
  const std::span<Mark> marks = step.state.registers.marks(use);
  for (unsigned word = 0; word < marks.size(); ++word) {
    if (!use.is_scalar && !has_lane(doubt.lanes, word & (step.warp.width() - 1))) continue;
    const Causes old = marks[word].bits != 0 ? marks[word].causes : kNoCauses;
    marks[word] = {bits_of(use), join(old, computed(doubt.causes))};
  }
}

void ValueFlow::taint_results(const Step& step, Doubt doubt) {
  if (!doubt) return;
  // A lockstep operation that has lanes writes a mask of them to its scalar results.
  const bool writes_masks = kernel_.hardware.lockstep && step.traits.guard != kNoRegister;
  unsigned halves = 0;
  for (const RegisterUse& use : step.uses) {
    if (!use.writes) continue;
    if (use.is_scalar && writes_masks) {
      const auto bits =
          static_cast<std::uint32_t>(doubt.lanes >> 32 * halves++ % step.warp.width());
      Mark& mark = step.state.registers.marks(use).front();
      mark = {mark.bits | bits,
              join(mark.bits != 0 ? mark.causes : kNoCauses, computed(doubt.causes))};
    } else {
      taint(step, use, doubt);
    }
    check_dead_end(step, use, {doubt.lanes, computed(doubt.causes)});
  }
}

bool ValueFlow::is_read_after(const Op& op, RegisterNumber number) {
  const auto [known, is_new] = read_after_.try_emplace({&op, number});
  if (is_new) known->second = CodeGraph::of(kernel_).is_read_after(kernel_.pc_of(op), number);
  return known->second;
}

// Hand-written code often stops at the instruction that it is about. A compiler would have removed
// a result that nothing reads, so such a result counts as a use of what was loaded.
void ValueFlow::check_dead_end(const Step& step, const RegisterUse& use, Doubt doubt) {
  if (!launch_.config.hand_written || (!uses_.follows_races() && !is_computed(doubt.causes)))
    return;
  const bool is_named = kernel_.hardware.lockstep
                            ? !use.is_scalar || step.traits.effect == Effect::kLoads
                            : kernel_.starts_unwritten[use.number];
  if (is_named && !is_read_after(step.op, use.number))
    uses_.use(step.warp, step.op, {doubt.lanes, uses_.loaded(doubt.causes)}, "a calculation");
}

void ValueFlow::follow(const Step& step, LaneMask lanes) {
  if (!step.state.excursions.empty()) rejoin(step);
  step.state.operands = {};
  const Traits& traits = step.traits;
  const LaneMask handler_lanes = lanes;
  if (kernel_.hardware.lockstep && traits.guard != kNoRegister)
    lanes &= step.warp.predicate(traits.guard);
  if (traits.effect == Effect::kSteers) return branch(step, lanes, doubt_in_guard(step));
  const Doubt guard = weigh_guard(step, lanes, doubt_in_guard(step));

  const bool reads_suspects =
      std::any_of(step.uses.begin(), step.uses.end(), [&](const RegisterUse& use) {
        return is_input(use) && step.state.registers.has(use.number);
      });
  if (!reads_suspects && !guard) {
    if (traits.effect != Effect::kPasses) clear_results(step, lanes);
    return;
  }
  if (!traits.is_pure()) return follow_effect(step, lanes, guard);

  uses_.use(step.warp, step.op, doubt_in_inputs(step, lanes, true),
            traits.meets ? "a member mask" : "an address");
  // The rest of these two is done when their lanes meet, and when the tiles are known.
  if (traits.meets || traits.collective)
    return uses_.use(step.warp, step.op, for_steering(guard), "a branch");
  const bool awaits_lanes =
      traits.crosses_lanes && lanes != first_lanes(step.warp.width()) && !kernel_.hardware.lockstep;
  if (awaits_lanes) return;
  if (traits.effect == Effect::kCompares) {
    compare(step, lanes);
  } else if (handler_lanes != 0) {
    const Party party{&step.op, lanes};
    compute(step.warp, {&party, 1}, handler_lanes);
  }
  taint_results(step, guard);
}

void ValueFlow::follow_effect(const Step& step, LaneMask lanes, Doubt guard) {
  const Effect effect = step.traits.effect;
  const auto use = [&](Doubt doubt, std::string_view how) {
    uses_.use(step.warp, step.op, doubt, how);
  };
  if (effect == Effect::kHints) return clear_results(step, lanes);
  // The guard of a load may be the very test that keeps its address in bounds.
  const Doubt address =
      doubt_in_inputs(step, effect == Effect::kLoads ? lanes & ~guard.lanes : lanes, true);
  const bool looks_up = (effect == Effect::kLoads || effect == Effect::kStores) && address &&
                        start_lookup(step, address);
  if (!looks_up) use(address, "an address");

  Doubt vote;
  if (effect == Effect::kUpdates) {
    step.state.operands = doubt_in_inputs(step, lanes, false);
    if (step.traits.guess >= 0) note_guess(step, lanes);
  } else if (effect == Effect::kActs) {
    Doubt operands = doubt_in_inputs(step, lanes, false);
    // A barrier's vote on a stale value is one more test of it.
    if (std::ranges::any_of(step.uses, &RegisterUse::writes)) {
      vote = {lanes, uses_.stale(operands.causes)};
      operands.causes = uses_.without_stale(operands.causes, [](const auto&) { return true; });
    }
    use(operands, "an operand");
  }
  const bool is_harmless =
      effect == Effect::kLoads || (effect == Effect::kStores && guard &&
                                   (reaching(step, Space::kLocal, guard.lanes) == guard.lanes ||
                                    mark_guarded_store(step, guard)));
  if (!is_harmless) use(for_steering(guard), "a branch");
  if (effect == Effect::kPasses) return;
  clear_results(step, lanes);
  taint_results(step, vote);
  if (effect == Effect::kLoads) taint_results(step, looks_up ? join(guard, address) : guard);
}

// Trials could miss the one value that changes a comparison, so any suspect bit counts.
void ValueFlow::compare(const Step& step, LaneMask lanes) {
  Doubt doubt = weigh_comparison(step, doubt_in_inputs(step, lanes, false));
  if (step.traits.tests_equality && doubt) {
    // A compare-and-swap's result is compared with its guess to learn whether it has succeeded.
    Doubt& guess = step.state.guess;
    if (join(guess.causes, doubt.causes) == guess.causes) {
      doubt.lanes &= ~std::exchange(guess.lanes, guess.lanes & ~lanes);
      if (doubt.lanes == 0) doubt = {};
    }
  }
  clear_results(step, lanes);
  taint_results(step, doubt);
}

void ValueFlow::compute(const Warp& warp, std::span<const Party> parties, LaneMask handler_lanes,
                        const Rehearsal::Tiles& tiles, Causes in_tiles) {
  WarpState& state = state_of(warp);
  const Step first{state, warp, *parties.front().op};
  const unsigned last_lane = warp.width() - 1;
  const bool reads_any_lane = first.traits.crosses_lanes && kernel_.hardware.lockstep;
  boost::container::small_vector<Rehearsal::Operand, 5> operands(first.uses.size());
  boost::container::small_vector<Words, 5> causes(first.uses.size());  // By operand and word.
  boost::container::small_vector<Causes, 5> in_operand(first.uses.size());
  Causes in_all = in_tiles;
  LaneMask all_lanes = 0;
  for (const Party& party : parties) {
    all_lanes |= party.lanes;
    const Step step{state, warp, *party.op};
    const LaneMask lanes = reads_any_lane ? ~LaneMask{0} : party.lanes;
    for (unsigned i = 0; i < step.uses.size(); ++i) {
      const RegisterUse& use = step.uses[i];
      Rehearsal::Operand& operand = operands[i];
      const Words values = read_words(warp, step.op.slots[i], use);
      if (operand.values.empty()) operand.values = values;
      for (unsigned word = 0; parties.size() > 1 && word < values.size(); ++word) {
        if (has_lane(lanes, word & last_lane)) operand.values[word] = values[word];
      }
      if (!is_input(use) || use.is_address) continue;
      const std::span<const Mark> marks = gather(step, use, lanes, operand);
      if (marks.empty()) continue;
      causes[i].resize(marks.size());
      for (unsigned word = 0; word < marks.size(); ++word) {
        if (operand.suspect[word] == 0 || (!use.is_scalar && !has_lane(lanes, word & last_lane)))
          continue;
        causes[i][word] = marks[word].causes;
        in_operand[i] = join(in_operand[i], marks[word].causes);
      }
      in_all = join(in_all, in_operand[i]);
    }
  }
  for (const Party& party : parties) clear_results({state, warp, *party.op}, party.lanes);
  if (in_all == kNoCauses) return;
  rehearsal().vary(warp, first.op, handler_lanes, {operands.data(), operands.size()}, tiles);
  if (first.traits.effect != Effect::kMultiplies)
    numbers_->derive(warp, first.op, handler_lanes, all_lanes, {operands.data(), operands.size()});

  const auto causes_of = [&](std::uint32_t blame, unsigned lane, bool of_one_lane) {
    if (first.traits.effect == Effect::kMultiplies) return computed(in_all);
    Causes found = kNoCauses;
    for (unsigned i = 0; i < operands.size(); ++i) {
      if ((blame >> i % 32 & 1) == 0) continue;
      if (!of_one_lane || first.uses[i].is_scalar) {
        found = join(found, in_operand[i]);
        continue;
      }
      for (unsigned word = lane; word < causes[i].size(); word += warp.width())
        found = join(found, causes[i][word]);
    }
    if (found == kNoCauses) found = in_all;
    return first.traits.effect == Effect::kMovesBits ? found : computed(found);
  };
  for (const Party& party : parties) {
    const Step step{state, warp, *party.op};
    for (unsigned i = 0; i < step.uses.size(); ++i) {
      const RegisterUse& use = step.uses[i];
      const Rehearsal::Operand& result = operands[i];
      std::span<Mark> marks;
      Doubt doubt;
      for (unsigned word = 0; word < result.changed.size(); ++word) {
        const unsigned lane = word & last_lane;
        if (result.changed[word] == 0 || (!use.is_scalar && !has_lane(party.lanes, lane))) continue;
        if (marks.empty()) marks = state.registers.marks(use);
        marks[word] = {
            result.changed[word],
            causes_of(result.blame[word], lane, !step.traits.crosses_lanes && !use.is_scalar),
            result.found.empty() ? Facts{} : result.found[word]};
        doubt = join(doubt, {lane_bit(lane), marks[word].causes});
      }
      if (doubt) check_dead_end(step, use, doubt);
    }
  }
}

void ValueFlow::exchanging(const Warp& warp, const Meeting& meeting) {
  WarpState& state = state_of(warp);
  const Traits& traits = kernel_.traits_of(*meeting.parties.front().op);
  if (state.registers.empty() || !traits.meets) return;
  Doubt doubt;
  for (const Party& party : meeting.parties)
    doubt = join(doubt, doubt_in_inputs({state, warp, *party.op}, party.lanes, false));
  if (doubt && traits.effect != Effect::kCompares)
    return compute(warp, {meeting.parties.data(), meeting.parties.size()}, meeting.lanes);
  for (const Party& party : meeting.parties) {
    clear_results({state, warp, *party.op}, party.lanes);
    taint_results({state, warp, *party.op}, {party.lanes, doubt.causes});
  }
}

void ValueFlow::read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes) {
  if (uses_.follows_races()) return;
  const Step step{state_of(warp), warp, op};
  const Doubt doubt{lanes, uses_.absent_lane(warp, op, lanes)};
  const auto result =
      std::find_if(step.uses.begin(), step.uses.end(), std::mem_fn(&RegisterUse::writes));
  if (doubt) taint(step, *result, doubt);
}

}  // namespace gpusim::check
