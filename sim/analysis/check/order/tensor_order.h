// When one cluster's operations on tensor memory are over.
//
// Each of these is an actor that numbers its operations, which finish in order:
//
//   a warp's loads, and its stores    its wait teaches the warp the latest number
//   a thread's pipeline               a commit hands the latest number to an mbarrier's phase
//   the cluster's allocations         the warps that make one learn of it at once
//
// A load is also over once its registers are used, though the manual does not say so. A second
// actor, one higher, counts those loads, and an order that rests on it alone gets a warning.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "sim/analysis/check/order/warp_order.h"
#include "sim/core/machine/tensor_operation.h"

namespace gpusim::check {

class TensorOrder {
 public:
  /// `next_actor` numbers the cluster's actors.
  explicit TensorOrder(Actor& next_actor) : next_actor_(next_actor) {}

  /// Numbers the operation. Returns the moment at which it is over.
  Moment issue(const Warp& warp, WarpOrder& order, const Op& op, const TensorOperation& operation);
  /// What the latest operation of `lanes` is ordered after.
  View view_of(const WarpOrder& order, LaneMask lanes, TensorAction action) const;
  /// The latest operation in the lane's pipeline; the latest but for commits, whose epoch is 0 if
  /// there is none; and all that is over by the first.
  Moment latest(const WarpOrder& order, unsigned lane) const;
  Moment latest_work(const WarpOrder& order, unsigned lane) const;
  Clock over_by_latest(const WarpOrder& order, unsigned lane) const;

  /// The warp waits for its loads, or for its stores.
  void wait(WarpOrder& order, TensorAction action);
  /// Comes before whatever could tell another thread how far the warp has come. With no `op`, the
  /// warp has exited.
  void note_used_loads(const Warp& warp, WarpOrder& order, const Op* op);

  /// The moment at which the registers of a warp's load are used.
  Moment use_of_load(Actor warp, Epoch number) const;

  /// For reports: whether a warp has by now waited for one of its loads or stores.
  bool has_waited(Actor warp, TensorAction action, Epoch number) const {
    return accesses_.at({warp, action}).waited >= number;
  }
  /// For reports: the first commit after a pipelined operation, if it is still known.
  const Op* commit_after(Actor warp, unsigned lane, Epoch number) const;

 private:
  struct PendingLoad {
    const Op* op;
    const Op* unused_until;
    Epoch number;
  };

  /// A warp's loads or stores.
  struct Accesses {
    Actor actor = 0;
    Epoch issued = 0;
    Epoch waited = 0;
    Epoch used = 0;
    std::vector<PendingLoad> pending;  // Those that are neither waited for nor used.
    // Loads that were unused when a later one was used, with the number that their own use got.
    std::map<Epoch, Epoch> passed_over;
  };

  struct Issue {
    const Op* op;
    TensorAction action;
    std::uint64_t accumulator;
    Epoch number;
    Epoch epoch;  // Of the warp.
  };

  struct Pipeline {
    Actor actor = 0;
    unsigned group = 0;  // Its block, or its pair.
    Epoch issued = 0;
    Epoch latest_work = 0;
    LocalClockPtr over;  // By the end of its latest operation.
    std::deque<Issue> recent;
  };

  using Thread = std::pair<Actor, unsigned>;

  Accesses& accesses(const WarpOrder& order, TensorAction action);
  Moment enqueue(const Warp& warp, const WarpOrder& order, const Op& op,
                 const TensorOperation& operation);
  void follow_other_threads(Pipeline& own, const View& view, const Issue& issue);

  Actor& next_actor_;
  std::map<std::pair<Actor, TensorAction>, Accesses> accesses_;  // By warp.
  std::map<Thread, Pipeline> pipelines_;
  std::optional<Moment> allocation_;  // The latest.
};

/// tcgen05.fence. It lets relaxed flags say what is over, as barriers and mbarriers do anyway.
void tensor_fence(WarpOrder& order, LaneMask lanes, bool before);

}  // namespace gpusim::check
