#include "sim/analysis/check/order/tensor_order.h"

#include <algorithm>
#include <set>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

constexpr std::size_t kRemembered = 1024;
constexpr Epoch kNever = ~Epoch{0};

const View& view_holding(const WarpOrder& order, LaneMask lanes) {
  return *std::ranges::find_if(order.views(),
                               [&](const View& view) { return (view.lanes & lanes) != 0; });
}

// The pairs that the manual keeps in order even between threads.
bool keep_their_order(TensorAction first, TensorAction second, bool same_accumulator) {
  using enum TensorAction;
  if (first == kProduct) return second == kShift || (second == kProduct && same_accumulator);
  return (first == kCopy && second == kProduct) ||
         (first == kShift && (second == kProduct || second == kCopy));
}

// A compiler would have removed a load that nothing reads, so in hand-written code it is there to
// be judged.
bool is_used_by(const Warp& warp, const Op& load, const Op& from, const Op& to) {
  const Kernel& kernel = warp.kernel();
  const CodeGraph& graph = CodeGraph::of(kernel);
  const Pc pc = kernel.pc_of(load);
  if (warp.cluster().launch().config.hand_written &&
      !graph.is_read_after(pc, kernel.uses_of(load).front().number))
    return false;
  return &from != &to && graph.is_used_between(pc, kernel.pc_of(from), kernel.pc_of(to)) &&
         !graph.is_first_used_after(pc, kernel.pc_of(to));
}

}  // namespace

TensorOrder::Accesses& TensorOrder::accesses(const WarpOrder& order, TensorAction action) {
  const auto [entry, is_new] =
      accesses_.try_emplace({order.actor(), action}, Accesses{next_actor_});
  if (is_new) next_actor_ += action == TensorAction::kLoad ? 2 : 1;
  return entry->second;
}

Moment TensorOrder::issue(const Warp& warp, WarpOrder& order, const Op& op,
                          const TensorOperation& operation) {
  const TensorAction action = operation.action;
  if (action != TensorAction::kLoad) note_used_loads(warp, order, &op);
  if (is_pipelined(action)) return enqueue(warp, order, op, operation);
  if (action == TensorAction::kAllocate || action == TensorAction::kFree) {
    if (!allocation_) allocation_ = Moment{next_actor_++, 0};
    ++allocation_->epoch;
    return *allocation_;
  }
  Accesses& own = accesses(order, action);
  ++own.issued;
  if (action == TensorAction::kLoad) {
    // A load waits for an earlier one into the same registers.
    const auto again = std::ranges::find(own.pending, &op, &PendingLoad::op);
    if (again != own.pending.end()) {
      if (own.passed_over.contains(again->number)) own.passed_over[again->number] = own.issued;
      own.pending.erase(again);
    }
    own.pending.push_back({&op, &op, own.issued});
  }
  return {own.actor, own.issued};
}

Moment TensorOrder::enqueue(const Warp& warp, const WarpOrder& order, const Op& op,
                            const TensorOperation& operation) {
  const auto [entry, is_new] =
      pipelines_.try_emplace({order.actor(), lowest_lane(operation.lanes)});
  Pipeline& own = entry->second;
  if (is_new)
    own = {next_actor_++, warp.block().rank() / std::max(warp.kernel().tensor_blocks, 1U)};
  if (own.recent.size() == 2 * kRemembered) {
    // Of the older half, the latest of each kind stands for the others.
    std::set<std::pair<TensorAction, std::uint64_t>> kinds;
    const auto kept =
        std::remove_if(own.recent.rbegin() + kRemembered, own.recent.rend(), [&](const Issue& one) {
          return kinds.size() == kRemembered / 2 ||
                 !kinds.emplace(one.action, one.accumulator).second;
        });
    own.recent.erase(own.recent.begin(), kept.base());
  }
  own.recent.push_back({&op, operation.action, operation.accumulator, ++own.issued, order.epoch()});
  writable(own.over).raise(own.actor, kAllLanes, own.issued);
  if (operation.action == TensorAction::kCommit) return {own.actor, own.issued};
  own.latest_work = own.issued;
  if (pipelines_.size() > 1)
    follow_other_threads(own, view_holding(order, operation.lanes), own.recent.back());
  return {own.actor, own.issued};
}

// Another thread's operation goes first if this thread knows of its issue.
void TensorOrder::follow_other_threads(Pipeline& own, const View& view, const Issue& issue) {
  for (const auto& [thread, other] : pipelines_) {
    if (&other == &own || other.group != own.group) continue;
    for (auto earlier = other.recent.rbegin(); earlier != other.recent.rend(); ++earlier) {
      const Moment over{other.actor, earlier->number};
      if ((known_lanes(own.over, over) | known_lanes(view.known[kExecuted].own, over)) != 0) break;
      if (keep_their_order(earlier->action, issue.action,
                           earlier->accumulator == issue.accumulator) &&
          has_lane(view.known[kExecuted].known_lanes(thread.first, earlier->epoch),
                   thread.second)) {
        writable(own.over).raise(over.actor, kAllLanes, over.epoch);
        break;
      }
    }
  }
}

Moment TensorOrder::latest(const WarpOrder& order, unsigned lane) const {
  const Pipeline& own = pipelines_.at({order.actor(), lane});
  return {own.actor, own.issued};
}

Moment TensorOrder::latest_work(const WarpOrder& order, unsigned lane) const {
  const Pipeline& own = pipelines_.at({order.actor(), lane});
  return {own.actor, own.latest_work};
}

Clock TensorOrder::over_by_latest(const WarpOrder& order, unsigned lane) const {
  return {pipelines_.at({order.actor(), lane}).over};
}

View TensorOrder::view_of(const WarpOrder& order, LaneMask lanes, TensorAction action) const {
  View view{lanes, view_holding(order, lanes).known};
  if (is_pipelined(action)) view.known.add(kExecuted, over_by_latest(order, lowest_lane(lanes)));
  // The warp's own next operation stays behind the use of a register.
  const auto loads = accesses_.find({order.actor(), TensorAction::kLoad});
  if (loads == accesses_.end()) return view;
  const Accesses& own = loads->second;
  const Epoch used =
      own.pending.empty() ? own.used : std::min(own.used, own.pending.front().number - 1);
  if (used > own.waited) view.known.add_event(own.actor, kAllLanes, used);
  return view;
}

void TensorOrder::wait(WarpOrder& order, TensorAction action) {
  Accesses& own = accesses(order, action);
  if (std::exchange(own.waited, own.issued) == own.issued) return;
  own.pending.clear();
  order.learn(kAllLanes, {own.actor, own.issued});
}

void TensorOrder::note_used_loads(const Warp& warp, WarpOrder& order, const Op* op) {
  const auto entry = accesses_.find({order.actor(), TensorAction::kLoad});
  if (entry == accesses_.end() || entry->second.pending.empty()) return;
  Accesses& loads = entry->second;
  Epoch used = 0;
  std::erase_if(loads.pending, [&](PendingLoad& load) {
    if (op != nullptr && !is_used_by(warp, *load.op, *std::exchange(load.unused_until, op), *op))
      return false;
    const auto passed = loads.passed_over.find(load.number);
    if (passed != loads.passed_over.end()) passed->second = ++loads.issued;
    used = std::max(used, passed != loads.passed_over.end() ? passed->second : load.number);
    return true;
  });
  // A load that has run again has waited for its earlier run.
  used = std::max(used, loads.pending.empty() ? loads.issued : loads.pending.front().number - 1);
  if (used <= std::max(loads.used, loads.waited)) return;
  for (const PendingLoad& load : loads.pending) {
    if (load.number < used) loads.passed_over.emplace(load.number, kNever);
  }
  while (loads.passed_over.size() > kRemembered) loads.passed_over.erase(loads.passed_over.begin());
  loads.used = used;
  order.learn(kAllLanes, {loads.actor + 1, used});
}

Moment TensorOrder::use_of_load(Actor warp, Epoch number) const {
  const Accesses& loads = accesses_.at({warp, TensorAction::kLoad});
  const auto passed = loads.passed_over.find(number);
  return {loads.actor + 1, passed != loads.passed_over.end() ? passed->second : number};
}

const Op* TensorOrder::commit_after(Actor warp, unsigned lane, Epoch number) const {
  for (const Issue& issue : pipelines_.at({warp, lane}).recent) {
    if (issue.number >= number && issue.action == TensorAction::kCommit) return issue.op;
  }
  return nullptr;
}

void tensor_fence(WarpOrder& order, LaneMask lanes, bool before) {
  order.update(lanes, [&](View& view) {
    if (!before) {
      for (const Knowledge& seen : view.observed) view.known.add(seen, plane_bit(kExecuted));
      return;
    }
    const Clock over = order.snapshot(view, true)[kExecuted];
    for (View::Fenced& fenced : view.fenced) fenced.known.add(kExecuted, over);
  });
  if (before) order.end_epoch();
}

}  // namespace gpusim::check
