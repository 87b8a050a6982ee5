#include "sim/core/machine/warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/patterns.h"

namespace gpusim {
namespace {

constexpr std::uint32_t kNoRankLimit = std::numeric_limits<std::uint32_t>::max();
// Letting other paths run ahead costs convergence, so a path that merely works gets a long while.
constexpr unsigned kMaxSlicesHogged = 16;

}  // namespace

Warp::Warp(Block& block, unsigned index)
    : registers_(block.cluster().launch().kernel.initial_registers.begin(),
                 block.cluster().launch().kernel.initial_registers.end()),
      observers_(block.cluster().launch().options.observers),
      executes_(std::ranges::any_of(observers_, &Observer::hears_every_load) ? Need::kIfLogged
                                                                             : Need::kAlways),
      memory_(&block.cluster().launch().memory),
      weak_memory_(block.cluster().launch().weak_memory),
      patterns_(&Patterns::of_this_thread()),
      device_bit_(1U << block.cluster().launch().config.device),
      op_marks_(block.cluster().launch().op_marks.data()),
      own_shared_(block.usable_shared()),
      block_(&block),
      cluster_(&block.cluster()),
      kernel_(&block.cluster().launch().kernel),
      index_(index),
      index_in_cluster_(block.rank() * cluster_->launch().block_warps() + index),
      width_(kernel_->hardware.warp_size),
      stacks_(width_) {}

void Warp::prepare() {
  is_prepared_ = true;
  if (kernel_->prepare_warp) kernel_->prepare_warp(*this);
  const std::span<Observer* const> observers = std::exchange(observers_, {});
  try {
    for (const Pc pc : kernel_->settled_ops) {
      const Op& op = kernel_->ops[pc];
      op.execute(*this, op, first_lanes(width_));
    }
  } catch (const Fault&) {
    executes_ = Need::kNever;  // The fault is real only if a thread comes to that operation.
  }
  observers_ = observers;
}

void Warp::start(LaneMask lanes) {
  if (!is_prepared_) prepare();
  const std::uint32_t* initial = kernel_->initial_registers.data();
  std::copy(initial + kernel_->restored_begin, initial + kernel_->restored_end,
            row(kernel_->restored_begin));
  live_ = lanes;
  active_ = 0;
  paths_.clear();
  paths_.push_back({kernel_->entry, lanes, PathState::kReady});
  slices_hogged_ = 0;
  watched_ = false;
  may_chain_ = executes_ == Need::kAlways && cluster_->launch().options.seed == 0;
  stacks_.clear();
  polls_.clear();
  kernel_->start_warp(*this);
}

void Warp::pose(LaneMask lanes) {
  live_ = active_ = lanes;
  paths_.clear();
}

void Warp::exit(LaneMask lanes) {
  active_ &= ~lanes;
  live_ &= ~lanes;
  redirect();
  cluster_->note_activity();
  if (live_ == 0) return block_->warp_exited(*this);
  restate(live_, PathState::kMeeting, PathState::kReady, 0);
}

void Warp::suspend(const Op& op, LaneMask lanes, PathState state) {
  split_off(lanes, kernel_->pc_of(op), state);
}

void Warp::resume(LaneMask lanes) {
  if (paths_.size() == 1 && paths_[0].state == PathState::kBlocked && paths_[0].lanes == lanes) {
    paths_[0] = {paths_[0].pc + 1, lanes, PathState::kReady};
    return redirect();
  }
  restate(lanes, PathState::kMeeting, PathState::kReady, 1);
  restate(lanes, PathState::kBlocked, PathState::kReady, 1);
}

void Warp::block_meeting(LaneMask lanes) {
  if (lanes != 0) restate(lanes, PathState::kMeeting, PathState::kBlocked, 0);
}

void Warp::polled(const Op& op, const Poll& poll) {
  const Pc pc = kernel_->pc_of(op);
  const bool repeated = polls_.repeats(pc, poll);
  cluster_->note_poll(pc, poll.target, repeated);
  if (repeated && active_ != 0) split_off(active_, pc + 1, PathState::kYielded);
}

void Warp::wrote_strongly(Space space) {
  if (!cluster_->note_strong_write(space)) return;
  hands_over_ = true;
  redirect();
}

bool Warp::await_convergence(const Op& op, LaneMask lanes) {
  const LaneMask all = first_lanes(width_);
  if (live_ != all) {
    fault(FindingKind::kDivergence, op, lanes,
          fmt::format("all {} lanes must execute {}, but {} of this warp exited or never existed",
                      width_, kernel_->origin_of(op).mnemonic, describe_lanes(all & ~live_)));
  }
  suspend(op, lanes, PathState::kMeeting);
  if (paths_.size() == 1 && paths_[0].lanes == all) paths_[0].state = PathState::kReady;
  return false;
}

void Warp::add_path(Path path) {
  for (Path& other : paths_) {
    if (other.pc == path.pc && other.state == path.state) {
      other.lanes |= path.lanes;
      return;
    }
  }
  paths_.push_back(path);
}

void Warp::split_off(LaneMask lanes, Pc pc, PathState state) {
  active_ &= ~lanes;
  redirect();
  add_path({pc, lanes, state});
}

void Warp::restate(LaneMask lanes, PathState from, PathState to, Pc advance) {
  for (std::size_t i = 0; i < paths_.size();) {
    const Path moved{paths_[i].pc + advance, paths_[i].lanes & lanes, to};
    if (paths_[i].state != from || moved.lanes == 0) {
      ++i;
      continue;
    }
    paths_[i].lanes &= ~lanes;
    if (paths_[i].lanes == 0) paths_.erase(paths_.begin() + i);
    add_path(moved);
    redirect();
  }
}

// Makes the ready path of lowest rank the running one.
inline bool Warp::pick_path() {
  auto best = paths_.end();
  std::uint32_t best_rank = kNoRankLimit;
  rank_limit_ = kNoRankLimit;
  for (auto path = paths_.begin(); path != paths_.end(); ++path) {
    if (path->state != PathState::kReady) continue;
    const std::uint32_t rank = kernel_->ranks[path->pc];
    rank_limit_ = std::min(rank_limit_, std::max(rank, best_rank));
    if (rank < best_rank) {
      best = path;
      best_rank = rank;
    }
  }
  if (best == paths_.end()) return false;
  pc_ = best->pc;
  active_ = best->lanes;
  best + 1 == paths_.end() ? paths_.pop_back() : void(paths_.erase(best));
  return true;
}

// Comes before a marked or watched operation. Returns false if the warp pauses in its place.
inline bool Warp::attend_to(const Op& op, LaneMask lanes) {
  const Pc pc = kernel_->pc_of(op);
  Pacer& pacer = cluster_->pacer();
  const bool may_pause = (op_marks_[pc] & ~(kWatchedOp | kSomeOpIsWatched)) != 0;
  if (may_pause && pacer.interleaves() && pacer.pauses_before(*this, pc, lanes)) {
    hands_over_ = pauses_ = true;
    return false;
  }
  if (watched_ || (op_marks_[pc] & kWatchedOp) != 0) {
    for (Observer* observer : observers_) observer->executing(*this, op, lanes);
  }
  return true;
}

// The interpreter's inner loop, from `running_` on, for a whole warp that nothing watches.
inline void Warp::run_chains() {
  const LaneMask active = active_;
  do {
    while (running_->need != Need::kAlways) ++running_;
    const Op& op = *running_;
    if (const LaneMask lanes = lanes_of(op, active); lanes != 0) op.execute(*this, op, lanes);
    ++running_;
  } while (chains_);
}

// The same, while minding other paths, observers and places to pause.
inline void Warp::run_carefully() {
  const Op* const ops = kernel_->ops.data();
  const std::uint32_t* const ranks = kernel_->ranks.data();
  const LaneMask active = active_;
  for (Pc pc = running_ - ops;;) {
    const Op& op = *running_;
    const LaneMask lanes = lanes_of(op, active);
    if ((op_marks_[pc] != 0 || watched_) && !attend_to(op, lanes)) return;
    if (lanes != 0 && op.need <= executes_) op.execute(*this, op, lanes);
    pc = ++running_ - ops;
    if (redirected_ || ranks[pc] >= rank_limit_) return;
  }
}

// Runs straight-line code, up to the next redirection.
inline void Warp::run_path() {
  const Op* const first = running_ = &kernel_->ops[std::exchange(pc_, kFallThrough)];
  const unsigned lanes = lane_count(active_);
  redirected_ = false;
  chains_ = may_chain_ && lanes == width_ && !watched_ && (op_marks_[0] & kSomeOpIsWatched) == 0;
  try {
    if (chains_ && !cluster_->pacer().interleaves()) run_chains();
    if (!redirected_) run_carefully();
  } catch (const Fault&) {
    cluster_->count_steps(running_ + 1 - first, lanes);
    throw;
  }
  chains_ = false;
  if (pc_ == kFallThrough) pc_ = running_ - kernel_->ops.data();
  cluster_->count_steps(running_ - first, lanes);
}

void Warp::run_slice(std::uint32_t branch_budget, Patterns& patterns) {
  patterns_ = &patterns;
  bool has_path = pick_path();
  if (!has_path) {
    restate(live_, PathState::kYielded, PathState::kReady, 0);
    has_path = pick_path();
  }
  for (; has_path; has_path = pick_path()) {
    do {
      run_path();
      if (branch_budget != 0) --branch_budget;
      if (hands_over_ || (branch_budget == 0 && (active_ != 0 || can_run()))) return end_slice();
    } while (active_ != 0 && paths_.empty() && rank_limit_ == kNoRankLimit);
    if (active_ != 0) split_off(active_, pc_, PathState::kReady);
  }
  slices_hogged_ = 0;
  const auto is_meeting = [](const Path& path) { return path.state == PathState::kMeeting; };
  if (live_ != 0 && std::all_of(paths_.begin(), paths_.end(), is_meeting)) fault_unmet();
}

// The warp pauses, or its budget ran out. A path that spins must not starve the one that it waits
// for.
void Warp::end_slice() {
  if (std::exchange(pauses_, false)) {
    hands_over_ = false;
    cluster_->note_pause(*this);
    return split_off(active_, pc_, PathState::kReady);
  }
  cluster_->note_long_run();
  const bool woke = std::exchange(hands_over_, false) && wake_a_polling_path();
  const bool give_way = woke || (can_run() && ++slices_hogged_ >= kMaxSlicesHogged);
  if (active_ != 0) {
    split_off(active_, pc_, give_way ? PathState::kYielded : PathState::kReady);
    if (give_way) slices_hogged_ = 0;
  }
}

// Wakes a random path if it is polling. By rank alone, the same path would win a lock every time.
bool Warp::wake_a_polling_path() {
  if (paths_.empty()) return false;
  const Path path = paths_[cluster_->random(paths_.size())];
  if (polls_.waited_on_by(path.lanes) == nullptr) return false;
  restate(path.lanes, PathState::kYielded, PathState::kReady, 0);
  return true;
}

void Warp::fault_unmet() const {
  Finding finding{FindingKind::kDivergence, Severity::kError,
                  "the lanes of a warp wait for each other at instructions that do not match",
                  kernel_->name};
  for (const Path& path : paths_) {
    finding.sites.push_back(site(kernel_->ops[path.pc], path.lanes, "waiting here"));
  }
  throw Fault{std::move(finding)};
}

Site Warp::site(const Op& op, LaneMask lanes, std::string label) const {
  return kernel_->site(kernel_->pc_of(op), block_->position(), index_, lanes, std::move(label));
}

void Warp::fault(FindingKind kind, const Op& op, LaneMask lanes, std::string message) const {
  throw Fault{{kind, Severity::kError, std::move(message), kernel_->name, {site(op, lanes)}}};
}

void Warp::unsupported(const Op& op, const std::string& what) const {
  throw UnsupportedError(kernel_->module, kernel_->origin_of(op).line,
                         "gpusim does not model " + what);
}

}  // namespace gpusim
