// The machine's events. Logs and checks listen to them; they never change execution.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/core/machine/access.h"
#include "sim/core/machine/transfer.h"

namespace gpusim {

struct BarrierArrival;
class Block;
class Cluster;
struct InFlight;
struct LaunchContext;
struct Meeting;
struct Mbarrier;
struct MbarrierAction;
struct TensorOperation;

struct Fence {
  Ordering ordering;
  Proxy proxy = Proxy::kGeneric;  ///< Any but kGeneric makes this a fence for that proxy.
  Space space = Space::kGeneric;  ///< If not generic, the fence covers only this space.
  std::uint64_t address = 0;      ///< The tensor map that an acquiring tensormap fence names.
  bool only_mbarrier_init = false;
  /// The fence also releases all that was issued to these queues, waited for or not.
  WaitQueues follows = 0;
};

/// Values that one thread hands from place to place with no load or store, as in a call.
struct Handover {
  struct Value {
    bool in_memory = false;
    std::uint64_t where = 0;  ///< A generic address, or a RegisterNumber.
    std::uint32_t bytes = 0;  ///< 0 for a predicate.
  };
  enum class Kind : std::uint8_t { kMove, kCall, kReturn, kPrint, kHeapCall };

  Kind kind = Kind::kMove;
  std::span<const Value> from;
  std::span<const Value> to;  ///< Those with no counterpart in `from` get a value that is sound.
  bool is_recursive =
      false;  ///< The call saves the callee's registers, or the return restores them.
  Pc callee = 0;
  Value frame;  ///< The callee's new local memory.
};

struct Caution {
  std::string_view code;
  FindingKind kind;
  std::string message;
  std::string help;
  Severity severity = Severity::kWarning;
};

// NOLINTBEGIN(misc-unused-parameters): the names document the events.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
class Observer {
 public:
  virtual ~Observer() = default;

  /// If no observer does, loads of parameters from fixed places may go unannounced.
  virtual bool hears_every_load() const { return false; }

  /// If a fault stops the launch, its unfinished clusters get no cluster_finished().
  virtual void launch_started(const LaunchContext& launch) {}
  /// The host thread that it has last heard from has run out of clusters. It may not come.
  virtual void thread_finished() {}
  virtual void cluster_started(const Cluster& cluster) {}
  virtual void cluster_finished(const Cluster& cluster) {}
  virtual void warp_exited(const Warp& warp) {}
  /// Comes before the operations that Warp::watch() has asked for. `lanes` may be none.
  virtual void executing(const Warp& warp, const Op& op, LaneMask lanes) {}
  /// The lanes have all come to a shuffle, a vote or the like, and their results are not yet
  /// written.
  virtual void exchanging(const Warp& warp, const Meeting& meeting) {}
  /// A shuffle has given `lanes` the values of lanes that took no part in it.
  virtual void read_absent_lanes(const Warp& warp, const Op& op, LaneMask lanes) {}
  virtual void handed_over(const Warp& warp, const Op& op, unsigned lane,
                           const Handover& handover) {}
  /// The operation is legal, but is a known trap.
  virtual void cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) {}

  /// Of reads, it comes only before those of global memory.
  virtual void before_access(const Warp& warp, const Op& op, const Request& request,
                             const Access& access) {}
  virtual void after_access(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {}
  /// The lane frees a block of the heap.
  virtual void freeing(const Warp& warp, const Op& op, unsigned lane, const Allocation& block) {}

  virtual void issued(const InFlight& flight) {}
  /// The pieces of `lanes` are in memory. The signal, if there is one, comes next.
  virtual void landed(const InFlight& flight, LaneMask lanes) {}
  virtual void committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) {}
  /// After the transfers that it waited for have landed.
  virtual void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
                      std::uint32_t allowed_pending, Completion completion) {}

  /// The warp has waited until at most `allowed_pending` operations are left in each queue.
  virtual void counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                            std::uint32_t allowed_pending) {}

  /// Comes once the operation has had its effect.
  virtual void used_tensor_memory(const Warp& warp, const Op& op,
                                  const TensorOperation& operation) {}
  /// The warp has waited for all its loads from tensor memory, or for all its stores.
  virtual void waited_for_tensor_memory(const Warp& warp, const Op& op, TensorAction action) {}
  /// A fence for tensor memory, before the lanes signal to other threads or after they have waited.
  virtual void fenced_tensor_memory(const Warp& warp, const Op& op, LaneMask lanes, bool before) {}

  /// `barrier` is the state after the action.
  virtual void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                             const Mbarrier& barrier) {}
  virtual void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) {}
  /// The warp's accesses to registers so far come before its later matrix products.
  virtual void fenced_registers(const Warp& warp) {}
  /// The lanes have let dependent launches start, or have waited for the launches before theirs.
  virtual void triggered_dependents(const Warp& warp, LaneMask lanes) {}
  virtual void awaited_prerequisites(const Warp& warp, LaneMask lanes) {}

  virtual void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) {}
  virtual void barrier_completed(const Block& block, unsigned barrier) {}
  /// A warp that arrived without waiting has waited after all.
  virtual void passed_barrier(const Warp& warp, unsigned barrier) {}
  virtual void cluster_barrier_completed(const Cluster& cluster) {}
  virtual void passed_cluster_barrier(const Warp& warp) {}
  virtual void lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) {}
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

inline void caution(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) {
  for (Observer* observer : warp.observers()) observer->cautioned(warp, op, lanes, caution);
}

}  // namespace gpusim
