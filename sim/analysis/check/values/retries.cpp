#include "sim/analysis/check/values/retries.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <vector>

namespace gpusim::check {
namespace {

RegisterNumber address_register(const Kernel& kernel, Pc pc) {
  const std::span<const RegisterUse> uses = kernel.uses_of(kernel.ops[pc]);
  const auto address = std::ranges::find_if(uses, &RegisterUse::is_address);
  return address != uses.end() ? address->number : kNoRegister;
}

// The registers that get a result of `load`, or a copy of one.
std::set<RegisterNumber> copies_of(const Kernel& kernel, Pc load) {
  const DefUse& graph = CodeGraph::of(kernel).values();
  std::set<RegisterNumber> found;
  for (std::vector<Pc> pending{load}; !pending.empty();) {
    const DefUse::Registers results = graph.results(pending.back());
    pending.pop_back();
    for (const RegisterNumber result : results) {
      if (!found.insert(result).second) continue;
      std::ranges::copy_if(graph.readers(result), std::back_inserter(pending), [&](Pc pc) {
        return kernel.traits[pc].effect == Effect::kMovesBits && graph.inputs(pc).size() == 1;
      });
    }
  }
  return found;
}

// The calls that lead to the function which holds `pc`, directly or through others.
std::set<Pc> calls_leading_to(const Kernel& kernel, Pc pc) {
  std::set<Pc> found;
  for (std::vector<Pc> pending{pc}; !pending.empty();) {
    const Pc entry = CodeGraph::of(kernel).function_of(pending.back());
    pending.pop_back();
    for (const Jump& call : kernel.calls) {
      if (call.to == entry && found.insert(call.from).second) pending.push_back(call.from);
    }
  }
  return found;
}

}  // namespace

// Compilers put a copy of a loop's first test ahead of it, and so do programmers.
bool Retries::polls_in_place_of(const Detour& detour, Pc other, Pc load) const {
  const Traits& traits = kernel_.traits[other];
  if (traits.effect != Effect::kLoads && traits.effect != Effect::kUpdates) return false;
  if (kernel_.hardware.lockstep) {
    return traits.is_volatile == kernel_.traits[load].is_volatile &&
           kernel_.origins[other].mnemonic == kernel_.origins[load].mnemonic &&
           innermost_loop(kernel_, other);
  }
  const bool is_alike = kernel_.origins[other].mnemonic == kernel_.origins[load].mnemonic;
  const CodeGraph& graph = CodeGraph::of(kernel_);
  if (graph.is_poll(other))
    return is_alike || address_register(kernel_, other) == address_register(kernel_, load);
  // The loop's test may be in a function, but the variable that it tests is the same.
  if (!is_alike || !detour.holds(detour.branch) || graph.is_bound(other)) return false;
  const std::set<RegisterNumber> theirs = copies_of(kernel_, other);
  return std::ranges::any_of(copies_of(kernel_, load),
                             [&](RegisterNumber number) { return theirs.contains(number); });
}

bool Retries::repeats(const Detour& detour, Pc load) {
  const auto [known, is_new] = repeats_.try_emplace({detour.branch, load});
  if (!is_new) return known->second;
  const std::optional<Loop> loop = innermost_loop(kernel_, load);
  if (loop && loop->holds(kernel_.ranks[detour.branch]) &&
      may_leave(kernel_, *loop, detour.branch) && CodeGraph::of(kernel_).is_bound(load)) {
    return false;
  }
  const std::set<Pc> calls = calls_leading_to(kernel_, load);
  return known->second = std::ranges::any_of(detour.ops, [&](Pc pc) {
           return pc == load || (calls.contains(pc) && innermost_loop(kernel_, pc)) ||
                  polls_in_place_of(detour, pc, load);
         });
}

bool Retries::is_idle(const Detour& detour, Pc start) const {
  std::set<Pc> seen;
  for (std::vector<Pc> pending{start}; !pending.empty();) {
    const Pc pc = pending.back();
    pending.pop_back();
    if (!detour.holds(pc) || !seen.insert(pc).second) continue;
    const Traits& traits = kernel_.traits[pc];
    if (traits.is_opaque ||
        (traits.effect != Effect::kSteers && traits.effect != Effect::kMovesBits)) {
      return false;
    }
    for (const Pc next : CodeGraph::of(kernel_).successors(pc)) pending.push_back(next);
  }
  return true;
}

const Retries::Ways& Retries::ways_of(const Detour& detour) {
  const auto [known, is_new] = ways_.try_emplace(detour.branch);
  Ways& ways = known->second;
  if (!is_new) return ways;
  const bool jump_is_idle =
      !kernel_.traits[detour.branch].is_opaque &&
      std::ranges::all_of(CodeGraph::of(kernel_).jumps_from(detour.branch),
                          [&](const Jump& jump) { return is_idle(detour, jump.to); });
  if (jump_is_idle != is_idle(detour, detour.branch + 1)) ways.jump_is_idle = jump_is_idle;
  const auto traps = [&](Pc pc) { return kernel_.traits[pc].is_opaque; };
  ways.may_trap = traps(detour.branch) || std::ranges::any_of(detour.ops, traps);
  return ways;
}

}  // namespace gpusim::check
