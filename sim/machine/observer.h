// The machine's events. Logs and checks listen to them; they never change execution.
#pragma once

#include <cstdint>

#include "sim/machine/access.h"
#include "sim/machine/transfer.h"

namespace gpusim {

struct BarrierArrival;
struct InFlight;
struct Mbarrier;
struct MbarrierAction;

struct Fence {
  Ordering ordering;
  Proxy proxy = Proxy::kGeneric;  ///< Any other makes it a fence between that one and the generic.
  Space space = Space::kGeneric;  ///< Any other limits it to that space.
  std::uint64_t address = 0;      ///< The tensor map that an acquiring tensormap fence names.
  bool only_mbarrier_init = false;
};

// NOLINTBEGIN(misc-unused-parameters): the names document the events.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
class Observer {
 public:
  virtual ~Observer() = default;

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

  /// `barrier` is the state after the action.
  virtual void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                             const Mbarrier& barrier) {}
  virtual void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& fence) {}
  virtual void arrived(const Warp& warp, const Op& op, const BarrierArrival& arrival) {}
  virtual void lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) {}
};
#pragma GCC diagnostic pop
// NOLINTEND(misc-unused-parameters)

}  // namespace gpusim
