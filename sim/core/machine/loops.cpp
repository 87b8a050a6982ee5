#include "sim/core/machine/loops.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

namespace gpusim {
bool may_leave(const Kernel& kernel, const Loop& loop, Pc pc) {
  if (kernel.traits[pc].effect != Effect::kSteers || !kernel.traits[pc].guarded) return false;
  const auto stays = [&](const Jump& jump) {
    return jump.from == pc && loop.holds(kernel.ranks[jump.to]);
  };
  return !loop.holds(kernel.ranks[pc + 1]) ||
         std::none_of(kernel.jumps.begin(), kernel.jumps.end(), stays);
}

namespace {

// One step of a backward slice: if `op` makes one of the `needed` registers, its inputs are needed.
void trace_back(const Kernel& kernel, const Op& op, std::set<Slot>& needed) {
  const std::span<const RegisterUse> uses = kernel.uses_of(op);
  bool makes_one = false;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].writes || !needed.contains(op.slots[i])) continue;
    makes_one = true;
    needed.erase(op.slots[i]);
  }
  for (std::size_t i = 0; makes_one && i < uses.size(); ++i) {
    if (uses[i].reads) needed.insert(op.slots[i]);
  }
}

// The innermost comes first.
std::vector<Loop> loops_around(const Kernel& kernel, Pc pc) {
  std::map<std::uint32_t, std::uint32_t> ends;
  const auto add_edge = [&](Pc from, Pc to) {
    if (kernel.ranks[to] > kernel.ranks[from] || kernel.ranks[from] >= kernel.ops.size()) return;
    ends[kernel.ranks[to]] = std::max(ends[kernel.ranks[to]], kernel.ranks[from]);
  };
  for (const Jump& jump : kernel.jumps) {
    add_edge(jump.from, jump.to);
    // A loop may also be closed by falling into its head.
    if (jump.to != 0 && kernel.ranks[jump.to - 1] > kernel.ranks[jump.to] &&
        (kernel.traits[jump.to - 1].effect != Effect::kSteers ||
         kernel.traits[jump.to - 1].guarded)) {
      add_edge(jump.to - 1, jump.to);
    }
  }
  std::vector<Loop> loops;
  for (auto end = ends.rbegin(); end != ends.rend(); ++end) {
    const Loop loop{end->first, end->second};
    if (loop.holds(kernel.ranks[pc])) loops.push_back(loop);
  }
  return loops;
}

bool is_counting(const Kernel& kernel, const Loop& loop) {
  std::vector<const Op*> backwards;
  for (const Op& op : kernel.ops) {
    // An operation whose results are in place changes nothing.
    if (op.need == Need::kAlways && loop.holds(kernel.ranks[kernel.pc_of(op)]))
      backwards.push_back(&op);
  }
  std::sort(backwards.begin(), backwards.end(), [&](const Op* a, const Op* b) {
    return kernel.ranks[kernel.pc_of(*a)] > kernel.ranks[kernel.pc_of(*b)];
  });
  // Slice backwards from the exits' guards. A register that is still needed after several trips
  // either depends on its own earlier value, or is never written in the loop.
  constexpr int kTrips = 4;
  std::set<Slot> needed;
  for (int trip = 0; trip < kTrips; ++trip) {
    for (const Op* op : backwards) {
      if (trip == 0 && may_leave(kernel, loop, kernel.pc_of(*op))) needed.insert(op->guard);
      trace_back(kernel, *op, needed);
    }
  }
  return std::any_of(backwards.begin(), backwards.end(), [&](const Op* op) {
    const std::span<const RegisterUse> uses = kernel.uses_of(*op);
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (uses[i].writes && needed.contains(op->slots[i])) return true;
    }
    return false;
  });
}

}  // namespace

std::optional<Loop> innermost_loop(const Kernel& kernel, Pc pc) {
  const std::vector<Loop> loops = loops_around(kernel, pc);
  return loops.empty() ? std::nullopt : std::optional(loops.front());
}

bool is_in_counting_loop(const Kernel& kernel, Pc pc) {
  const std::optional<Loop> loop = innermost_loop(kernel, pc);
  return loop && is_counting(kernel, *loop);
}

bool is_in_any_counting_loop(const Kernel& kernel, Pc pc) {
  const std::vector<Loop> loops = loops_around(kernel, pc);
  return std::any_of(loops.begin(), loops.end(),
                     [&](const Loop& loop) { return is_counting(kernel, loop); });
}

}  // namespace gpusim
