#include "sim/analysis/check/program/touch.h"

#include <algorithm>

#include "sim/core/machine/code_graph.h"

namespace gpusim::check {

Manner manner_of(const Kernel& kernel, const Record& record) {
  using enum Manner::Kind;
  if (record.scope.value_or(Scope::kBlock) < Scope::kDevice)
    return {record.writes() ? kWrite : kRead};
  const Traits& traits = kernel.traits_of(*record.op);
  const Pc pc = kernel.pc_of(*record.op);
  if (!record.writes()) {
    const bool is_data = record.relaxed_data && !CodeGraph::of(kernel).steers(pc);
    return {is_data ? kDataRead : kPoll, record.is_system};
  }
  const bool polls = record.observes() && !record.accumulates && !traits.overwrites &&
                     traits.guess < 0 && CodeGraph::of(kernel).is_poll(pc);
  return {record.accumulates ? kSum
          : record.resets    ? kReset
          : polls            ? kPollingAtomic
                             : kStrongWrite,
          record.is_system};
}

bool are_compatible(Manner one, Manner other, bool on_one_device) {
  using enum Manner::Kind;
  if (other.kind < one.kind) std::swap(one, other);
  if (!other.writes()) return true;
  if (other.kind == kTransfer) return one.kind == kPoll;
  if (one.kind == kTransfer) return other.kind == kPollingAtomic;
  if (one.kind == kPeek) return other.writes_strongly() && other.kind != kSum;
  const bool are_strong = (one.kind == kPoll || one.writes_strongly()) && other.writes_strongly();
  return are_strong && (on_one_device || (one.is_system && other.is_system)) &&
         !(one.kind == kReset && other.kind == kSum);
}

bool is_over(const Touch& touch, std::uint64_t word, ByteMask bytes, const Past& past) {
  if (past.knows(touch.over)) return true;
  if (!touch.is_exact) return false;
  const Record& record = touch.record;
  const auto lanes_in = [&](const GridClockPtr& clock) {
    return known_lanes(clock, touch.task->serial << kLaunchShift | record.cluster, record.done,
                       kAllLanes);
  };
  const LaneMask known =
      lanes_in(past.published) | (touch.is_used_before_flags ? lanes_in(past.flagged) : 0);
  return known != 0 && (record.whole_warp || (record.lanes_touching(word, bytes) & ~known) == 0);
}

}  // namespace gpusim::check
