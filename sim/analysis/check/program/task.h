// A launch, a copy or another piece of a program's work, and what is known to be over when it runs.
//
// Tasks are dealt into *chains*, in which each follows the one before it, and a vector clock over
// the chains says which are over. Launches can also order each other through flags in memory. What
// a flag has published of a launch is kept in the clocks of that launch's own warps.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "gpusim/finding.h"
#include "sim/analysis/check/order/releases.h"

namespace gpusim {
struct Kernel;
}

namespace gpusim::check {

class Flags;

/// A point in a chain.
struct Milestone {
  Actor chain = 0;
  Epoch number = 0;
};

/// In a clock, a cluster of another launch has that launch's serial number above this bit.
inline constexpr unsigned kLaunchShift = 28;
/// The cluster whose actors are the chains, so that threads can pass on what they know of tasks.
inline constexpr ClusterId kChains = ClusterId{1} << kLaunchShift;
static_assert(kChains == kFirstForeignCluster);

/// Any host thread may own these clocks.
struct Past {
  LocalClockPtr tasks;
  GridClockPtr published;  ///< Accesses of other launches that a fence and a flag have followed.
  GridClockPtr flagged;    ///< Those that only a barrier and a flag have; see kFlagged.

  bool knows(Milestone milestone) const {
    return tasks && tasks->known_lanes(milestone.chain, milestone.number) != 0;
  }
  void add(const Past& other) {
    *this = {shared(join(tasks, other.tasks)), join(published, other.published),
             join(flagged, other.flagged)};
  }
  void add(Milestone milestone) {
    writable(tasks).raise(milestone.chain, kAllLanes, milestone.number);
    tasks->share();
  }
};

struct TaskDescription {
  enum class Kind : std::uint8_t {
    kLaunch,
    kCopy,
    kFill,
    kAllocation,
    kFree,
    kHostFunction,
    kValue,       ///< A stream's own write of a flag, or wait for one.
    kOperator,    ///< A library's kernel, whose result the host computes.
    kMarker,      ///< An event's record or wait, or an empty node. It only passes order on.
    kHostAccess,  ///< No task, but the program's own load or store, for a report.
  };

  Kind kind = Kind::kMarker;
  const Kernel* kernel = nullptr;
  std::string_view name;  ///< Of an operator.
  std::string stream;     ///< As in "stream 2", or "graph 1" for a node.
  bool is_node = false;
  unsigned device = 0;
  std::string_view caveat;     ///< What people wrongly expect the call to wait for.
  std::function<Site()> call;  ///< Where the program asked for it. May be empty, and slow.
};

struct Task {
  TaskDescription about;
  std::uint64_t serial = 0;
  Milestone finish;

  Past start;      ///< What is over when it starts.
  Past before;     ///< What is over once it has waited: more than `start` in a dependent launch.
  Past triggered;  ///< What is over when a dependent launch may start.
  Past end;        ///< What is over when it is, itself included.

  bool has_waited = false;
  bool has_system_fence = false;
  std::shared_ptr<const Flags> flags;  ///< What a launch has released, by address.
  /// By word, the part of that which the host and other devices can acquire.
  std::unordered_map<std::uint64_t, SequencePtr> system_flags;

  /// Whoever knows this milestone knows that the loads before a launch's trigger are over.
  Milestone trigger() const { return {finish.chain, finish.number - 1}; }
};

}  // namespace gpusim::check
