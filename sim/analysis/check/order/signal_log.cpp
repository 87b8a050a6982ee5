#include "sim/analysis/check/order/signal_log.h"

#include <algorithm>

#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

// Only a copy or another block can overtake a load. In lockstep, waits on counters say when one is
// over.
bool is_needed(const Kernel& kernel, unsigned blocks) {
  return !kernel.hardware.lockstep && (blocks > 1 || kernel.has_async_writes);
}

}  // namespace

SignalLog::SignalLog(const Kernel& kernel, unsigned blocks, unsigned block_warps)
    : kernel_(kernel),
      block_warps_(block_warps),
      logs_(is_needed(kernel, blocks) ? std::size_t{blocks} * block_warps : 0),
      backlogs_(blocks) {}

void SignalLog::signalled(const WarpOrder& warp, const Op& op, LaneMask lanes) {
  if (logs_.empty()) return;
  // The lanes of one arrival come one after the other, and must not look like a loop.
  Log& log = logs_[warp.actor()];
  const bool goes_on =
      !log.signals.empty() && log.signals.back().op == &op && (log.signalling_lanes & lanes) == 0;
  log.signalling_lanes = goes_on ? log.signalling_lanes | lanes : lanes;
  if (!goes_on) add(warp, &Log::signals, &op);
}

void SignalLog::add(const WarpOrder& warp, Entries Log::*list, const Op* op) {
  // No load stays in a queue while its warp passes so many barriers.
  constexpr std::ptrdiff_t kKept = 1024;
  if (logs_.empty()) return;
  Log& log = logs_[warp.actor()];
  Entries& entries = log.*list;
  if (std::ssize(entries) == 2 * kKept) {
    entries.erase(entries.begin(), entries.begin() + kKept);
    log.complete_from = std::max(log.complete_from, entries.front().epoch);
  }
  Entry& entry = entries.emplace_back(Entry{op, warp.epoch(), {}});
  if (list != &Log::fences) return;
  for (const View& view : warp.views()) join_into(entry.known, view.known[kExecuted].own);
}

std::span<const SignalLog::Entry> SignalLog::since(Moment moment, Entries Log::*list) const {
  const Entries& entries = logs_[moment.actor].*list;
  return {std::partition_point(entries.begin(), entries.end(),
                               [&](const Entry& entry) { return entry.epoch < moment.epoch; }),
          entries.end()};
}

bool SignalLog::knows_first(Moment moment, Entries Log::*list, const Knows& knows) const {
  const std::span<const Entry> entries = since(moment, list);
  return !entries.empty() && knows({moment.actor, entries.front().epoch});
}

bool SignalLog::follows_fence(Moment access, const Knows& knows) const {
  if (access.epoch < logs_[access.actor].complete_from || knows_first(access, &Log::fences, knows))
    return true;
  const Actor first = access.actor - access.actor % block_warps_;
  for (Actor warp = first; warp < first + block_warps_; ++warp) {
    const Entries& fences = logs_[warp].fences;
    const auto fence = std::partition_point(fences.begin(), fences.end(), [&](const Entry& entry) {
      return known_lanes(entry.known, access) == 0;
    });
    if (fence != fences.end() && knows({warp, fence->epoch})) return true;
  }
  return false;
}

bool SignalLog::lacks_fence(Moment access, const Knows& knows) const {
  return !logs_.empty() && knows_first(access, &Log::signals, knows) &&
         !follows_fence(access, knows);
}

bool SignalLog::outlasts(const Op& load, Moment moment, const Knows& knows, const Op* next) const {
  const bool is_clogged = backlogs_[moment.actor / block_warps_] > kHarmlessBacklog;
  if (logs_.empty() || (!is_clogged && knows_first(moment, &Log::product_waits, knows)))
    return false;
  const CodeGraph& graph = CodeGraph::of(kernel_);
  const Op* from = &load;
  const auto is_used_before = [&](const Op* to) {
    return graph.is_used_between(kernel_.pc_of(load), kernel_.pc_of(*std::exchange(from, to)),
                                 kernel_.pc_of(*to));
  };
  for (const Entry& signal : since(moment, &Log::signals)) {
    if (!knows({moment.actor, signal.epoch})) break;
    if (is_used_before(signal.op)) return false;
  }
  if (next != nullptr && is_used_before(next)) return false;
  return from != &load && !follows_fence(moment, knows);
}

}  // namespace gpusim::check
