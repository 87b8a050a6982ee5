// A warp: its registers, and the paths into which its lanes have diverged.
#pragma once

#include <algorithm>
#include <array>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/base/aligned_array.h"
#include "sim/core/base/lanes.h"
#include "sim/core/machine/address.h"
#include "sim/core/machine/kernel.h"
#include "sim/core/machine/lane_stacks.h"
#include "sim/core/machine/op_marks.h"
#include "sim/core/machine/poll_history.h"

namespace gpusim {

class Block;
class Cluster;
class GlobalMemory;
class Observer;
class Patterns;
class WeakMemory;

enum class PathState : std::uint8_t {
  kReady,
  kYielded,  ///< Ready, but the warp's other paths go first.
  kMeeting,  ///< At an instruction that needs more lanes of this warp.
  kBlocked,  ///< At a barrier.
};

/// Lanes that execute together.
struct Path {
  Pc pc = 0;
  LaneMask lanes = 0;
  PathState state = PathState::kReady;
};

class Warp {
 public:
  Warp(Block& block, unsigned index);

  Block& block() const { return *block_; }
  Cluster& cluster() const { return *cluster_; }
  const Kernel& kernel() const { return *kernel_; }
  unsigned index() const { return index_; }  ///< Within the block.
  unsigned index_in_cluster() const { return index_in_cluster_; }
  unsigned width() const { return width_; }
  const SharedRange& own_shared() const { return own_shared_; }
  const GlobalMemory& memory() const { return *memory_; }
  WeakMemory* weak_memory() const { return weak_memory_; }  ///< See LaunchContext.
  std::uint32_t device_bit() const { return device_bit_; }  ///< See Allocation::reachable_from.
  Patterns& patterns() const { return *patterns_; }  ///< Those of the host thread that runs it.
  /// Who listens to this run. Usually nobody.
  std::span<Observer* const> observers() const { return observers_; }
  /// Makes the warp announce each further operation through Observer::executing(), which is slow.
  void watch() const {
    watched_ = true;
    chains_ = false;
  }
  /// Has one operation announced from now on, in every warp of the launch.
  void watch(Pc pc) const {
    op_marks_[pc] |= kWatchedOp;
    op_marks_[0] |= kSomeOpIsWatched;
    chains_ = false;
  }
  bool is_watched() const { return watched_; }
  OpMarks marks(Pc pc) const { return op_marks_[pc]; }

  // Registers. A row has one word for each lane; a predicate is a mask in the first two words.

  std::uint32_t* row(Slot slot) { return registers_.data() + slot; }
  const std::uint32_t* row(Slot slot) const { return registers_.data() + slot; }
  LaneMask predicate(Slot slot) const {
    LaneMask value;
    std::memcpy(&value, row(slot), sizeof value);
    return value;
  }
  void set_predicate(Slot slot, LaneMask value, LaneMask lanes) {
    value = (value & lanes) | (predicate(slot) & ~lanes);
    std::memcpy(row(slot), &value, sizeof value);
  }
  /// Those of `active` in which its guard holds.
  LaneMask lanes_of(const Op& op, LaneMask active) const {
    return active & (predicate(op.guard) ^ std::int64_t{op.guard_flip});
  }
  LaneStacks& stacks() { return stacks_; }
  const LaneStacks& stacks() const { return stacks_; }

  // Control flow, for handlers. Lanes that a handler does not redirect go on to the next operation.

  LaneMask live() const { return live_; }      ///< The lanes that exist and have not exited.
  LaneMask active() const { return active_; }  ///< The running path, whatever its guard says.
  void jump(LaneMask lanes, Pc target) {
    if (lanes != active_) return split_off(lanes, target, PathState::kReady);
    pc_ = target;
    redirect();
  }
  void exit(LaneMask lanes);
  /// A handler may end with this. It jumps straight to the next handler if the inner loop would
  /// have nothing to decide, which halves the cost of a simple operation.
  void go_on(const Op& op, LaneMask lanes) {
    if (op.hop == 0 || !chains_) return;
    const Op& next = *reinterpret_cast<const Op*>(reinterpret_cast<const char*>(&op) + op.hop);
    running_ = &next;
    next.execute(*this, next, lanes);
  }
  /// Holds `lanes` at `op`. A meeting path executes it again whenever lanes of the warp exit.
  void suspend(const Op& op, LaneMask lanes, PathState state);
  /// Moves the suspended ones among `lanes` on to their next operation.
  void resume(LaneMask lanes);
  /// Turns the meeting ones among `lanes` into blocked ones.
  void block_meeting(LaneMask lanes);
  /// For an instruction that every lane of a full warp must execute together. Returns false if the
  /// handler has to return and wait for the others; stops the run if they can never come.
  bool converge(const Op& op, LaneMask lanes) {
    return lanes == first_lanes(width_) || await_convergence(op, lanes);
  }
  /// Notes that `op` looked at something that others may change. Seeing the same again lets other
  /// paths, warps and blocks run.
  void polled(const Op& op, const Poll& poll);
  /// Notes a strong write, which now and then ends the time slice.
  void wrote_strongly(Space space);

  /// Stops the launch with an error finding at `op`.
  [[noreturn]] void fault(FindingKind kind, const Op& op, LaneMask lanes,
                          std::string message) const;
  /// Stops the launch with UnsupportedError at `op`.
  [[noreturn]] void unsupported(const Op& op, const std::string& what) const;
  Site site(const Op& op, LaneMask lanes, std::string label = {}) const;

  // For the scheduler.

  void start(LaneMask lanes);
  /// For a warp that only tries single operations out: makes `lanes` all its lanes, and converged.
  void pose(LaneMask lanes);
  /// Runs until every path waits, or `branch_budget` branches have been taken.
  void run_slice(std::uint32_t branch_budget, Patterns& patterns);
  bool can_run() const {
    for (const Path& path : paths_) {  // NOLINT(readability-use-anyofallof): it would be unrolled.
      if (path.state == PathState::kReady || path.state == PathState::kYielded) return true;
    }
    return false;
  }
  /// All paths but the running one, if any.
  std::span<const Path> paths() const { return {paths_.data(), paths_.size()}; }
  /// The registers that can change while a block runs.
  std::span<const std::uint32_t> registers() const {
    return {registers_.data(), kernel_->varying_end};
  }
  const PollHistory& polls() const { return polls_; }
  unsigned slices_hogged() const { return slices_hogged_; }

 private:
  static constexpr Pc kFallThrough = ~Pc{0};

  void prepare();
  void redirect() {
    redirected_ = true;
    chains_ = false;
  }
  bool await_convergence(const Op& op, LaneMask lanes);
  void add_path(Path path);
  void split_off(LaneMask lanes, Pc pc, PathState state);
  void restate(LaneMask lanes, PathState from, PathState to, Pc advance);
  bool pick_path();
  void run_path();
  void run_chains();
  void run_carefully();
  bool attend_to(const Op& op, LaneMask lanes);
  void end_slice();
  bool wake_a_polling_path();
  [[noreturn]] void fault_unmet() const;

  AlignedArray<std::uint32_t> registers_;
  const Op* running_ = nullptr;  // The latest operation that the running path has come to.
  LaneMask active_ = 0;
  Pc pc_ = 0;                     // Where the running path goes on after a redirection.
  bool redirected_ = false;       // The last operation jumped or changed the paths.
  mutable bool chains_ = false;   // See go_on().
  bool hands_over_ = false;       // The last operation ends the time slice.
  bool pauses_ = false;           // So does a pause before the next one.
  std::uint32_t rank_limit_ = 0;  // The running path stops here, where another one is ready.
  LaneMask live_ = 0;

  std::span<Observer* const> observers_;
  mutable bool watched_ = false;
  bool is_prepared_ = false;
  bool may_chain_ = false;
  Need executes_ = Need::kAlways;  // The operations up to this one.
  const GlobalMemory* memory_;
  WeakMemory* weak_memory_;
  Patterns* patterns_;
  std::uint32_t device_bit_;
  OpMarks* op_marks_;
  SharedRange own_shared_;
  Block* block_;
  Cluster* cluster_;
  const Kernel* kernel_;
  unsigned index_;
  unsigned index_in_cluster_;
  unsigned width_;

  unsigned slices_hogged_ = 0;  // For how long the running path has kept others from running.
  LaneStacks stacks_;
  PollHistory polls_;
  boost::container::static_vector<Path, kMaxLanes> paths_;
};

}  // namespace gpusim
