#include "sim/analysis/check/values/detours.h"

#include <set>
#include <utility>

namespace gpusim::check {

/// Follows both ways of a branch for some lanes, with the values that are the same on both.
class Detours::Explorer {
 public:
  Explorer(Detours& detours, const Detour& detour, const Warp& warp, SuspectRegisters& registers,
           Rehearsal& rehearsal, std::vector<Rehearsal::Target>* shared_stores)
      : detours_(detours),
        detour_(detour),
        warp_(warp),
        kernel_(warp.kernel()),
        graph_(CodeGraph::of(kernel_)),
        registers_(registers),
        rehearsal_(rehearsal),
        shared_stores_(shared_stores) {}

  bool finds_effect(LaneMask lanes) {
    for (const Pc next : graph_.successors(detour_.branch)) reach(next, lanes);
    while (!pending_.empty()) {
      const Pc pc = pending_.back();
      pending_.pop_back();
      const LaneMask here = reached_[pc];
      const auto [may_run, may_skip] = outcomes(pc, here);
      if (may_run != 0 && has_effect(pc, may_run)) return true;
      if (kernel_.traits[pc].effect != Effect::kSteers) {
        reach(pc + 1, here);
        continue;
      }
      if (kernel_.traits[pc].guarded) reach(pc + 1, may_skip);
      for (const Jump& jump : graph_.jumps_from(pc)) reach(jump.to, may_run);
    }
    return false;
  }

 private:
  struct Known {
    Words words;
    LaneMask lanes = 0;  // In the others, the value depends on the way taken.
  };

  void reach(Pc pc, LaneMask lanes) {
    if (!detour_.holds(pc) || (lanes & ~reached_[pc]) == 0) return;
    reached_[pc] |= lanes;
    pending_.push_back(pc);
  }

  // The lanes in which an operation's guard may hold, and those in which it may not.
  std::pair<LaneMask, LaneMask> outcomes(Pc pc, LaneMask lanes) {
    const Op& op = kernel_.ops[pc];
    const Traits& traits = kernel_.traits[pc];
    if (!traits.guarded) return {lanes, 0};
    if (kernel_.hardware.lockstep) return {lanes, lanes};
    const Known& guard = value_of({.bits = 1, .number = traits.guard}, op.guard);
    LaneMask holds = 0;
    for (const unsigned lane : EachLane(guard.lanes))
      holds |= LaneMask{(guard.words[lane] ^ op.guard_flip) & 1} << lane;
    return {lanes & (holds | ~guard.lanes), lanes & ~holds};
  }

  bool has_effect(Pc pc, LaneMask lanes) {
    if (!detours_.may_have_effects(pc)) return false;
    const Op& op = kernel_.ops[pc];
    const Traits& traits = kernel_.traits[pc];
    const std::span<const RegisterUse> uses = kernel_.uses_of(op);
    // A compare-and-swap does nothing if its guess is stale, so a loop may skip it or repeat it.
    if (traits.guess >= 0)
      return (value_of(uses[traits.guess], op.slots[traits.guess]).lanes & lanes) != 0;
    if (traits.effect != Effect::kStores) return true;
    std::vector<Rehearsal::Operand> operands(uses.size());
    for (unsigned i = 0; i < uses.size(); ++i) {
      if (!uses[i].is_address) continue;
      const Known& address = value_of(uses[i], op.slots[i]);
      if ((lanes & ~address.lanes) != 0) return true;
      operands[i].values = address.words;
    }
    const auto outside = [&](Space space) {
      return ~lanes_that_reach(space, warp_, op, [&](unsigned i) { return operands[i].values; });
    };
    lanes &= outside(Space::kLocal);
    return lanes != 0 && (shared_stores_ == nullptr || traits.collective ||
                          (lanes & outside(Space::kShared)) != 0 ||
                          !rehearsal_.find_targets(warp_, op, lanes, operands, *shared_stores_));
  }

  const Known& value_of(const RegisterUse& use, Slot slot) {
    constexpr std::size_t kMostValues = 1000;
    const auto [entry, is_new] = values_.try_emplace({use.number, use.bits});
    if (!is_new || values_.size() > kMostValues) return entry->second;
    const std::span<const Pc> writers = graph_.values().writers(use.number);
    if (std::none_of(writers.begin(), writers.end(), [&](Pc pc) { return detour_.holds(pc); })) {
      entry->second = {read_words(warp_, slot, use), clean_lanes(use)};
    } else if (writers.size() == 1) {
      entry->second = result_of(writers.front(), use);
    }
    return entry->second;
  }

  LaneMask clean_lanes(const RegisterUse& use) {
    LaneMask clean = warp_.live();
    if (!registers_.has(use.number)) return clean;
    const std::span<const Mark> marks = registers_.marks(use);
    for (unsigned word = 0; word < marks.size(); ++word) {
      if (marks[word].bits != 0) clean &= use.is_scalar ? 0 : ~lane_bit(word % warp_.width());
    }
    return clean;
  }

  Known result_of(Pc pc, const RegisterUse& wanted) {
    const Op& op = kernel_.ops[pc];
    const Traits& traits = kernel_.traits[pc];
    if (!traits.is_pure() || traits.crosses_lanes || traits.guard != kNoRegister) return {};
    const std::span<const RegisterUse> uses = kernel_.uses_of(op);
    std::vector<Rehearsal::Operand> operands(uses.size());
    LaneMask known = warp_.live();
    for (unsigned i = 0; i < uses.size(); ++i) {
      if (!is_input(uses[i])) continue;
      const Known& input = value_of(uses[i], op.slots[i]);
      operands[i].values = input.words;
      known &= input.lanes;
    }
    if (known == 0 || !rehearsal_.evaluate(warp_, op, known, operands)) return {};
    for (unsigned i = 0; i < uses.size(); ++i) {
      if (uses[i].writes && uses[i].number == wanted.number && uses[i].bits >= wanted.bits) {
        operands[i].values.resize(word_count(wanted, warp_.width()));
        return {operands[i].values, known};
      }
    }
    return {};
  }

  Detours& detours_;
  const Detour& detour_;
  const Warp& warp_;
  const Kernel& kernel_;
  const CodeGraph& graph_;
  SuspectRegisters& registers_;
  Rehearsal& rehearsal_;
  std::vector<Rehearsal::Target>* shared_stores_;
  std::map<Pc, LaneMask> reached_;
  std::vector<Pc> pending_;
  std::map<std::pair<RegisterNumber, unsigned>, Known> values_;
};

// Unoptimised code reaches its own stack by generic addresses.
bool Detours::points_to_local(RegisterNumber number) {
  // A pointer that a loop advances is as good as its start.
  const auto [known, is_new] = local_pointers_.try_emplace(number, true);
  if (!is_new) return known->second;
  const DefUse& graph = CodeGraph::of(kernel_).values();
  const auto makes_one = [&](Pc pc) {
    if (!kernel_.traits[pc].is_pure()) return false;
    if (kernel_.traits[pc].space == Space::kLocal) return true;
    const DefUse::Registers inputs = graph.inputs(pc);
    for (unsigned i = 0; i < inputs.size() && kernel_.traits[pc].offsets != Offsets::kEither; ++i) {
      if (graph.offsets(pc, i) && points_to_local(inputs[i])) return true;
    }
    return false;
  };
  const std::span<const Pc> writers = graph.writers(number);
  return known->second = !writers.empty() && std::all_of(writers.begin(), writers.end(), makes_one);
}

bool Detours::may_have_effects(Pc pc) {
  const Traits& traits = kernel_.traits[pc];
  if (traits.effect == Effect::kStores) {
    const std::span<const RegisterUse> uses = kernel_.uses_of(kernel_.ops[pc]);
    const auto is_local = [&](const RegisterUse& use) {
      return use.is_address && traits.space == Space::kGeneric && points_to_local(use.number);
    };
    return traits.space != Space::kLocal && std::none_of(uses.begin(), uses.end(), is_local);
  }
  if (traits.effect != Effect::kPasses)
    return traits.effect == Effect::kUpdates || traits.effect == Effect::kActs || traits.is_opaque;
  const auto call = std::find_if(kernel_.calls.begin(), kernel_.calls.end(),
                                 [&](const Jump& each) { return each.from == pc; });
  return call == kernel_.calls.end() || function_has_effects(call->to);
}

bool Detours::function_has_effects(Pc entry) {
  const auto [known, is_new] = functions_.try_emplace(entry, true);
  if (!is_new) return known->second;
  std::set<Pc> seen{entry};
  for (std::vector<Pc> pending{entry}; !pending.empty();) {
    const Pc pc = pending.back();
    pending.pop_back();
    if (kernel_.traits[pc].guess < 0 && may_have_effects(pc)) return true;
    for (const Pc next : CodeGraph::of(kernel_).successors(pc)) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return known->second = false;
}

// Advances whichever way is furthest behind, until only one is left.
void Detours::find_ops(Detour& detour) const {
  const CodeGraph& graph = CodeGraph::of(kernel_);
  std::set<std::pair<std::uint32_t, Pc>> pending;  // By rank.
  std::set<Pc> seen;
  bool leaves = false;
  const auto advance = [&](Pc pc) {
    const Traits& traits = kernel_.traits[pc];
    leaves |= traits.effect == Effect::kSteers && !traits.is_opaque && graph.jumps_from(pc).empty();
    for (const Pc next : graph.successors(pc)) {
      if (!seen.contains(next)) pending.emplace(kernel_.ranks[next], next);
    }
  };
  for (advance(detour.branch); pending.size() > (leaves ? 0 : 1);) {
    const Pc pc = pending.extract(pending.begin()).value().second;
    seen.insert(pc);
    advance(pc);
  }
  if (!pending.empty()) detour.join = pending.begin()->second;
  detour.ops.assign(seen.begin(), seen.end());
}

void Detours::find_results(Detour& detour) const {
  const DefUse& graph = CodeGraph::of(kernel_).values();
  std::set<RegisterNumber> listed;
  // Lockstep code puts its mask of lanes back before the ways meet.
  for (const Pc pc : detour.ops) {
    const RegisterNumber mask = kernel_.traits[pc].guard;
    if (kernel_.hardware.lockstep && mask != kNoRegister) listed.insert({mask, mask + 1});
  }
  for (const Pc pc : detour.ops) {
    for (const RegisterUse& use : kernel_.uses_of(kernel_.ops[pc])) {
      if (!use.writes || !listed.insert(use.number).second) continue;
      const std::span<const Pc> readers = graph.readers(use.number);
      // A function's result has no reader among the operations.
      if (readers.empty() || !std::all_of(readers.begin(), readers.end(),
                                          [&](Pc reader) { return detour.holds(reader); }))
        detour.results.push_back(use);
    }
  }
}

const Detour& Detours::at(Pc branch) {
  const auto [entry, is_new] = detours_.try_emplace(branch, Detour{branch});
  Detour& detour = entry->second;
  if (!is_new) return detour;
  find_ops(detour);
  find_results(detour);
  std::ranges::copy_if(detour.ops, std::back_inserter(detour.array_stores), [&](Pc pc) {
    const Traits& traits = kernel_.traits[pc];
    return traits.effect == Effect::kStores && traits.array != Traits::kNoVariable;
  });
  detour.may_have_effects = std::any_of(detour.ops.begin(), detour.ops.end(),
                                        [&](Pc pc) { return may_have_effects(pc); });
  return detour;
}

bool Detours::has_effects_in(const Detour& detour, const Warp& warp, LaneMask lanes,
                             SuspectRegisters& registers, Rehearsal& rehearsal,
                             std::vector<Rehearsal::Target>* shared_stores) {
  return detour.may_have_effects &&
         Explorer(*this, detour, warp, registers, rehearsal, shared_stores).finds_effect(lanes);
}

}  // namespace gpusim::check
