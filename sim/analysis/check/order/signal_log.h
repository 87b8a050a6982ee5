// Whether an access can still be under way once its warp has signalled that it is over.
//
// On Hopper a barrier or an mbarrier arrival does not wait for the loads before it. They queue up
// in their multiprocessor, where later loads and stores stay behind them, but a copy or another
// block does not. A load is finished when its value is used, or when its block executes a fence.
// docs/litmus.md has the evidence.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "sim/analysis/check/order/warp_order.h"

namespace gpusim::check {

/// The recent signals and fences of a cluster's warps. Each must end its warp's epoch.
class SignalLog {
 public:
  /// Whether the thread that asks is ordered after this moment.
  using Knows = std::function<bool(Moment)>;

  SignalLog(const Kernel& kernel, unsigned blocks, unsigned block_warps);

  /// An arrival that waits for nothing.
  void signalled(const WarpOrder& warp, const Op& op, LaneMask lanes);
  /// A fence, or a release that the machine code makes with one.
  void fenced(const WarpOrder& warp) { add(warp, &Log::fences, nullptr); }
  /// Such a wait gives a load the time to finish, unless bank conflicts clog the block's queue.
  void waited_for_products(const WarpOrder& warp) { add(warp, &Log::product_waits, nullptr); }

  /// Block `rank` has made an access to shared memory that takes this many turns of the banks.
  void queued(unsigned rank, unsigned bank_depth, unsigned lane_bytes) {
    if (bank_depth > std::max(kHarmlessDepth, lane_bytes / 4)) backlogs_[rank] += bank_depth;
  }
  void block_met(unsigned rank) { backlogs_[rank] = 0; }

  /// Whether no known fence has followed `access` in its block. False if nothing has signalled it.
  bool lacks_fence(Moment access, const Knows& knows) const;
  /// Whether `load` is not finished by the last known signal of its warp, or by `next` if that is
  /// not null. `next` is the operation that the same warp is executing.
  bool outlasts(const Op& load, Moment moment, const Knows& knows, const Op* next) const;

 private:
  // Accesses of up to this depth, or with no conflict, were never seen to hold a load up for as
  // long as a copy takes. Others must add up to a good share of that time, which is over 500 turns.
  static constexpr unsigned kHarmlessDepth = 2;
  static constexpr std::uint64_t kHarmlessBacklog = 128;

  struct Entry {
    const Op* op;
    Epoch epoch;
    LocalClockPtr known;  // For a fence, what its warp knew to be over.
  };
  using Entries = std::vector<Entry>;
  struct Log {
    Entries signals;
    Entries fences;
    Entries product_waits;
    LaneMask signalling_lanes = 0;  // Of the last signal.
    Epoch complete_from = 0;        // Entries of earlier epochs may have been dropped.
  };

  void add(const WarpOrder& warp, Entries Log::*list, const Op* op);
  /// The entries of the moment's warp from that moment on.
  std::span<const Entry> since(Moment moment, Entries Log::*list) const;
  bool knows_first(Moment moment, Entries Log::*list, const Knows& knows) const;
  bool follows_fence(Moment access, const Knows& knows) const;

  const Kernel& kernel_;
  unsigned block_warps_;
  std::vector<Log> logs_;                // By warp, or none if the kernel needs none.
  std::vector<std::uint64_t> backlogs_;  // By block, the turns of deep accesses since it last met.
};

}  // namespace gpusim::check
