// What waiting on one mbarrier teaches a thread.
//
// The barrier is an actor whose epoch counts its completed phases. A transfer that signals it is
// known to be complete by whoever knows of the phase that took its bytes.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>

#include "sim/analysis/check/order/release_acquire.h"
#include "sim/analysis/check/order/signal_log.h"

namespace gpusim::check {

class MbarrierOrder {
 public:
  MbarrierOrder(Actor actor, Home home) : actor_(actor), home_(home) {}

  Actor actor() const { return actor_; }
  /// The epoch at which the current phase will be complete.
  Epoch current_phase() const { return completed_ + 1; }

  void init();
  /// An arrival, or a change to the byte count.
  void update(WarpOrder& warp, LaneMask lanes, Ordering ordering);
  /// A transfer's signal, which shows `executed` to be over, and releases what is visible in it.
  void signal(const Knowledge& executed);
  /// The arrival of a commit, which comes at `moment`, once `executed` is over. It releases that
  /// to its own block.
  void commit(const Home& from, Moment moment, const Knowledge& executed);
  /// Whether a thread that `knows` has passed a phase that followed this moment.
  bool has_told_of(Moment moment, const SignalLog::Knows& knows) const;
  const Home& home() const { return home_; }
  /// Completes the open phase if `phases`, the machine's count since init(), has gone up.
  void advance_to(std::uint64_t phases);
  /// A wait that has succeeded.
  void pass(WarpOrder& warp, LaneMask lanes, Ordering ordering);

  /// For reports.
  struct Use {
    const Warp* warp = nullptr;
    const Op* op = nullptr;
    LaneMask lanes = 0;
  };
  Use last_expectation;

  /// The open phase has taken an arrival that on a GPU comes no sooner than `moment`.
  void note_late_arrival(Moment moment, const Use& use);
  /// Such arrivals of the open phase have each raised its count first, so none can be replaced.
  void note_raised_count() { arrivals_[0].has_raised_count = true; }
  /// Such an arrival of a recent phase, if `over` does not have its moment. A relaxed flag leaves
  /// no trace in the clocks, so where the warp may have read one, any thread's wait settles a
  /// phase.
  const Use* unfinished_arrival(const WarpOrder& warp, const Clock& over) const;

 private:
  struct Phase {
    Knowledge executed;
    Releases releases;
  };

  /// The arrivals and signals of one phase, without those of earlier phases.
  struct Arrivals {
    struct One {
      Actor warp = 0;
      Epoch epoch = 0;
      LaneMask lanes = 0;
    };
    boost::container::small_vector<One, 8> by_threads;
    std::vector<std::pair<Moment, Use>> late;  // The latest of each actor.
    bool has_signals = false;
    bool has_raised_count = false;
  };

  LaneMask lanes_in_step(const WarpOrder& warp, LaneMask lanes) const;
  LaneMask lanes_told_by_arrivals(const WarpOrder& warp, const View& view) const;

  Actor actor_;
  Home home_;
  Epoch completed_ = 0;  // The completed phases. A new init does not reset this count.
  Epoch at_init_ = 0;
  Epoch passed_ = 0;                  // The latest that a wait has seen.
  Clock before_init_;                 // What the phases of its earlier lives showed to be over.
  Phase open_;                        // Each phase includes those before it.
  std::array<Phase, 3> recent_;       // The latest completed one first.
  std::array<Arrivals, 3> arrivals_;  // The open phase first.
};

}  // namespace gpusim::check
