// One access by one warp, or one side of a transfer, as the shadow memory remembers it.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/analysis/check/access/footprint.h"
#include "sim/analysis/check/order/cluster_order.h"

namespace gpusim::check {

/// The epoch of a transfer whose signal has not been sent.
inline constexpr Epoch kPending = ~Epoch{0};

enum class Role : std::uint8_t { kData, kMbarrierInit, kMbarrierUse, kMbarrierInval };

/// What suggests that a relaxed access carries data. rules/strong_access.h fills it in.
struct Signs {
  /// A digest of the call stack. Unoptimised code makes all its atomic loads in one function.
  std::uint32_t callers = 0;
  bool follows_flag : 1 = false;  ///< A load whose cluster has awaited a flag or a last ticket.
  bool takes_value : 1 = false;   ///< A load that may take a sum for its result, and not test it.
  bool sees_news : 1 = false;     ///< A load of one word, written since its block last met.
  bool changes_nothing : 1 = false;  ///< Of a store.
  bool collides : 1 = false;         ///< A store whose lanes give one word different values.
  bool adds_blindly : 1 = false;     ///< It accumulates, and what it finds steers nothing.
  bool collects : 1 = false;         ///< An atomic that follows a flag, and only fetches a result.
};

struct Record {
  const Op* op = nullptr;
  ClusterId cluster = 0;
  std::uint64_t serial = 0;  ///< Numbers the launch's records in the order of execution.
  LaneMask lanes = 0;
  std::uint64_t base = 0;
  ShapePtr shape;  ///< Null if all of `lanes` touch every byte.
  /// The moment of the access, or of its completion if it is asynchronous. A thread whose clock
  /// includes this moment is ordered after the access.
  Moment done;
  std::uint16_t warp = 0;  ///< Within the cluster.
  std::uint8_t rank = 0;
  AccessKind kind = AccessKind::kRead;
  std::optional<Scope> scope;  ///< Set only for a strong access.
  Proxy proxy = Proxy::kGeneric;
  Role role = Role::kData;
  bool asynchronous = false;
  bool is_request = false;                    ///< See Traits::requests_cluster.
  TensorAction tensor = TensorAction::kNone;  ///< If it has one, `done` is TensorOrder's.
  std::optional<GroupQueue> queue;
  WaitQueues wait_queue = 0;  ///< The queue that counts it, or 0. `done` is then a place there.
  Epoch issue_epoch = 0;  ///< With a wait queue or a tensor action, the warp's epoch at the issue.
  bool whole_warp = false;  ///< It is over for every lane as soon as it is over for one.
  /// It is strong but may carry data: it neither releases nor acquires, and is no poll.
  bool relaxed_data = false;
  bool noncoherent = false;       ///< See Traits::is_noncoherent.
  bool updates_mbarrier = false;  ///< A thread's arrival, or its change to the byte count.
  std::uint32_t init_count = 0;   ///< The arrivals that an mbarrier.init sets.
  bool follows_fence = false;     ///< Its thread has not synchronised since a releasing fence.
  /// It is a library's store to global memory, and changed nothing. In-place algorithms put back
  /// the elements that stay where they are, while a neighbouring block reads them.
  bool restores = false;
  /// It is a volatile or relaxed store that gives its words a first value, or zero.
  bool resets = false;
  /// It is an atomic that builds on what it finds, as a sum does and a lock does not.
  bool accumulates = false;
  bool is_system = false;           ///< Its scope is wider than `scope` can say.
  bool releases_to_system = false;  ///< So is that of its release, or of a fence before it.
  Signs signs;
  /// For a plain store, the serial number of the newest read that it dropped from a history.
  std::uint64_t replaced_read = 0;

  Home home() const { return {cluster, rank}; }
  PlaceInCode place_in_code() const { return {op, signs.callers}; }
  bool writes() const { return kind != AccessKind::kRead; }
  /// A load, store or atomic: neither part of a transfer nor an operation on an mbarrier.
  bool is_ordinary() const { return !asynchronous && role == Role::kData; }
  /// A wgmma, or an operation of a tcgen05 pipeline.
  bool is_by_tensor_core() const { return queue == GroupQueue::kMatrix || is_pipelined(tensor); }
  bool is_plain_store() const { return writes() && !scope && is_ordinary(); }
  /// Whether this is a strong read or atomic. A thread that is ordered after it is also ordered
  /// after the strong writes that it saw.
  bool observes() const { return scope && kind != AccessKind::kWrite && !asynchronous; }

  LaneMask lanes_touching(std::uint64_t word, ByteMask bytes) const {
    return shape ? shape->lanes_touching(static_cast<std::int64_t>(word - base / kWordBytes), bytes)
                 : lanes;
  }
};

/// Strong accesses whose scopes hold each other do not race.
inline bool morally_strong(const Record& a, const Record& b) {
  return a.scope && b.scope && a.home().distance_to(b.home()) <= std::min(*a.scope, *b.scope);
}

}  // namespace gpusim::check
