// Operations on tensor memory are checked at their issue, like transfers, and stay in the histories
// until TensorOrder says that they are over.
#include <algorithm>

#include "sim/analysis/check/rules/mbarrier_counts.h"
#include "sim/analysis/check/rules/race_check.h"
#include "sim/core/machine/cluster.h"

namespace gpusim::check {

ShadowRegion RaceCheck::on_chip_region(ClusterState& state, const Warp& warp,
                                       std::uint64_t address) {
  if (!in_tensor_memory(address)) return shared_region(state, warp, address);
  std::vector<History>& words = state.tensor[shared_rank(address)];
  words.resize(kTensorMemoryBytes / kWordBytes);
  return {words.data(), tensor_memory_of(shared_rank(address))};
}

RecordId RaceCheck::tensor_record(ClusterState& state, const Warp& warp, const Op& op,
                                  LaneMask lanes, AccessKind kind, TensorAction action,
                                  Moment done) {
  const RecordId id = new_record(state, warp, op, lanes, kind);
  Record& record = shadow_.histories().record(id);
  record.issue_epoch = std::exchange(record.done, done).epoch;
  record.asynchronous = true;
  record.tensor = action;
  record.proxy = action == TensorAction::kCommit ? Proxy::kGeneric : Proxy::kAsync;
  return id;
}

void RaceCheck::touch_spans(ClusterState& state, const Warp& warp, const Op& op,
                            const TensorOperation& operation, Moment done, AccessKind kind) {
  std::span<const TensorSpan> rest = kind == AccessKind::kRead ? operation.reads : operation.writes;
  if (rest.empty()) return;
  const TensorAction action = operation.action;
  const View view = state.order.tensors().view_of(state.order.of(warp), operation.lanes, action);
  while (!rest.empty()) {
    const std::uint64_t first = rest.front().start.address;
    const ShadowRegion region = on_chip_region(state, warp, first);
    runs_.clear();
    for (; !rest.empty() && rest.front().start.address - region.address < kTensorMemoryStart;
         rest = rest.subspan(1))
      append_runs(runs_, rest.front().start.address - region.address, rest.front().bytes);
    // The allocator orders new columns after their earlier lives.
    for (const Run& run : action == TensorAction::kAllocate ? std::span(runs_) : std::span<Run>()) {
      shadow_.forget({region.words + run.word, run.count});
      std::fill_n(region.words + run.word, run.count, 0);
    }
    const RecordId id = tensor_record(state, warp, op, operation.lanes, kind, action, done);
    Record& record = shadow_.histories().record(id);
    record.base = first;
    // Each block of a pair must find the same accesses over when it frees their columns.
    shadow_.touch_whole(warp, state.order, view, id, region, runs_, action == TensorAction::kFree);
    if (!in_tensor_memory(first) && shared_rank(first) != record.rank)
      state.exits.note(shared_rank(first), record);
    shadow_.histories().release_record(id);
  }
}

// The warps of a pair wait for each other here, but a GPU's need not, so they learn nothing else.
void RaceCheck::change_lifetime(ClusterState& state, const Warp& warp, const Op& op,
                                const TensorOperation& operation, Moment done) {
  const bool frees = operation.action == TensorAction::kFree;
  touch_spans(state, warp, op, operation, done, AccessKind::kWrite);
  if (!frees) state.order.of(warp).learn(kAllLanes, done);
  if (operation.partner == nullptr) return;
  const Warp& partner = *operation.partner;
  WarpOrder& order = state.order.of(partner);
  order.meet(partner.live());
  state.order.tensors().note_used_loads(partner, order, operation.partner_op);
  if (frees) {
    touch_spans(state, partner, *operation.partner_op, operation, done, AccessKind::kWrite);
  } else {
    order.learn(kAllLanes, done);
  }
}

void RaceCheck::used_tensor_memory(const Warp& warp, const Op& op,
                                   const TensorOperation& operation) {
  ClusterState& state = state_of(warp.cluster());
  state.deferred.give_up();
  WarpOrder& order = state.order.of(warp);
  if (!is_pipelined(operation.action)) order.meet(warp.live());
  if (operation.action == TensorAction::kRelinquish)
    return state.lifetimes.check(findings_, state.order, warp, op, operation);
  const Moment done = state.order.tensors().issue(warp, order, op, operation);
  if (operation.action == TensorAction::kAllocate || operation.action == TensorAction::kFree) {
    change_lifetime(state, warp, op, operation, done);
    return state.lifetimes.check(findings_, state.order, warp, op, operation);
  }
  touch_spans(state, warp, op, operation, done, AccessKind::kRead);
  touch_spans(state, warp, op, operation, done, AccessKind::kWrite);
}

// For whatever else its thread has done, a commit acts like an arrival with the default
// .release.cta, which has no fence in the machine code either.
void RaceCheck::committed(ClusterState& state, const Warp& warp, const Op& op,
                          const MbarrierAction& action, MbarrierOrder& barrier) {
  const TensorOrder& tensors = state.order.tensors();
  WarpOrder& order = state.order.of(warp);
  const unsigned lane = lowest_lane(action.lanes);
  const Moment done = tensors.latest(order, lane);

  // In its own block, a commit with no work left before it is a plain arrival. Triton invalidates
  // such mbarriers with no wait of their own.
  const bool is_remote = shared_rank(action.address) != warp.block().rank();
  if (!is_remote) touch_mbarrier(state, warp, op, action.lanes, action.address, Role::kMbarrierUse);
  if (const Moment over = is_remote ? done : tensors.latest_work(order, lane); over.epoch != 0) {
    const ShadowRegion region = shared_region(state, warp, action.address);
    const RecordId id = tensor_record(state, warp, op, action.lanes, AccessKind::kRead,
                                      TensorAction::kCommit, over);
    Record& record = shadow_.histories().record(id);
    record.role = Role::kMbarrierUse;
    const Run run{0, sizeof(std::uint64_t) / kWordBytes, kWholeWord};
    shadow_.touch(warp, state.order, id, region, action.address, {&run, 1});
    note_shared_user(state, warp, action.address, record);
    if (is_remote) state.exits.note(shared_rank(action.address), record);
    shadow_.histories().release_record(id);
  }

  state.order.signals().signalled(order, op, action.lanes);
  Knowledge executed = order.release(action.lanes);
  executed.add(kExecuted, tensors.over_by_latest(order, lane));
  check_overtaking(findings_, warp, op, action,
                   barrier.unfinished_arrival(order, executed[kExecuted]));
  barrier.note_late_arrival(tensors.latest_work(order, lane), {&warp, &op, action.lanes});
  barrier.commit(order.home(), done, executed);
}

}  // namespace gpusim::check
