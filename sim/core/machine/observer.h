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
struct Mbarrier;
struct MbarrierAction;

struct Fence {
  Ordering ordering;
  Proxy proxy = Proxy::kGeneric;  ///< Any but kGeneric makes this a fence for that proxy.
  Space space = Space::kGeneric;  ///< If not generic, the fence covers only this space.
  std::uint64_t address = 0;      ///< The tensor map that an acquiring tensormap fence names.
  bool only_mbarrier_init = false;
  /// The fence also releases all that was issued to these queues, waited for or not.
  WaitQueues follows = 0;
};

struct Caution {
  std::string_view code;
  FindingKind kind;
  std::string message;
  std::string help;
};

// NOLINTBEGIN(misc-unused-parameters): the names document the events.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
class Observer {
 public:
  virtual ~Observer() = default;

  /// If a fault stops the launch, its unfinished clusters get no cluster_finished().
  virtual void launch_started(const LaunchContext& launch) {}
  virtual void cluster_started(const Cluster& cluster) {}
  virtual void cluster_finished(const Cluster& cluster) {}
  virtual void warp_exited(const Warp& warp) {}
  /// Comes before each operation of a warp, once Warp::watch() was called. `lanes` may be none.
  virtual void executing(const Warp& warp, const Op& op, LaneMask lanes) {}
  /// The operation is legal, but is a known trap.
  virtual void cautioned(const Warp& warp, const Op& op, LaneMask lanes, const Caution& caution) {}

  /// Comes only before writes and atomics.
  virtual void before_access(const Warp& warp, const Op& op, const Request& request,
                             const Access& access) {}
  virtual void after_access(const Warp& warp, const Op& op, const Request& request,
                            const Access& access) {}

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

  /// `barrier` is the state after the action.
  virtual void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                             const Mbarrier& barrier) {}
  virtual void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) {}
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
