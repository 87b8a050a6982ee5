#include "sim/core/machine/warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "gpusim/error.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/observer.h"

namespace gpusim {
namespace {

constexpr std::uint32_t kNoRankLimit = std::numeric_limits<std::uint32_t>::max();
// Letting other paths run ahead costs convergence, so a path that merely works gets a long while.
constexpr unsigned kMaxSlicesHogged = 16;

}  // namespace

Warp::Warp(Block& block, unsigned index)
    : observers_(block.cluster().launch().options.observers),
      op_marks_(block.cluster().launch().op_marks.data()),
      own_shared_(block.usable_shared()),
      block_(&block),
      cluster_(&block.cluster()),
      kernel_(&block.cluster().launch().kernel),
      index_(index),
      index_in_cluster_(block.rank() * cluster_->launch().block_warps() + index),
      width_(kernel_->hardware.warp_size),
      stacks_(width_) {
  registers_.resize(kernel_->initial_registers.size());
}

void Warp::start(LaneMask lanes) {
  std::copy(kernel_->initial_registers.begin(), kernel_->initial_registers.end(),
            registers_.begin());
  live_ = lanes;
  active_ = 0;
  paths_.assign(1, {kernel_->entry, lanes, PathState::kReady});
  slices_hogged_ = 0;
  watched_ = false;
  minds_marks_ = !observers_.empty() || cluster_->pacer().interleaves();
  stacks_.clear();
  polls_.clear();
  kernel_->start_warp(*this);
}

void Warp::pose(LaneMask lanes) {
  live_ = active_ = lanes;
  paths_.clear();
}

void Warp::jump(LaneMask lanes, Pc target) {
  if (lanes != active_) return split_off(lanes, target, PathState::kReady);
  pc_ = target;
  redirected_ = true;
}

void Warp::exit(LaneMask lanes) {
  active_ &= ~lanes;
  live_ &= ~lanes;
  redirected_ = true;
  cluster_->note_activity();
  restate(live_, PathState::kMeeting, PathState::kReady, 0);
  if (live_ == 0) block_->warp_exited(*this);
}

void Warp::suspend(const Op& op, LaneMask lanes, PathState state) {
  split_off(lanes, kernel_->pc_of(op), state);
}

void Warp::resume(LaneMask lanes) {
  restate(lanes, PathState::kMeeting, PathState::kReady, 1);
  restate(lanes, PathState::kBlocked, PathState::kReady, 1);
}

void Warp::block_meeting(LaneMask lanes) {
  restate(lanes, PathState::kMeeting, PathState::kBlocked, 0);
}

void Warp::polled(const Op& op, const Poll& poll) {
  const Pc pc = kernel_->pc_of(op);
  const bool repeated = polls_.repeats(pc, poll);
  cluster_->note_poll(pc, poll.target, repeated);
  if (repeated && active_ != 0) split_off(active_, pc + 1, PathState::kYielded);
}

void Warp::wrote_strongly(Space space) {
  if (cluster_->note_strong_write(space)) hands_over_ = redirected_ = true;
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
  redirected_ = true;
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
    redirected_ = true;
  }
}

bool Warp::can_run() const {
  return std::any_of(paths_.begin(), paths_.end(), [](const Path& path) {
    return path.state == PathState::kReady || path.state == PathState::kYielded;
  });
}

// Makes the ready path of lowest rank the running one.
bool Warp::pick_path() {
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
  paths_.erase(best);
  return true;
}

// Comes before a marked or watched operation. Returns false if the warp pauses in its place.
inline bool Warp::attend_to(const Op& op, LaneMask lanes) {
  const Pc pc = kernel_->pc_of(op);
  Pacer& pacer = cluster_->pacer();
  if (op_marks_[pc] > kWatchedOp && pacer.interleaves() && pacer.pauses_before(*this, pc, lanes)) {
    hands_over_ = pauses_ = true;
    return false;
  }
  if (watched_ || (op_marks_[pc] & kWatchedOp) != 0) {
    for (Observer* observer : observers_) observer->executing(*this, op, lanes);
  }
  return true;
}

// The interpreter's inner loop: straight-line code, up to the next redirection. A careful one also
// minds other paths, observers and places to pause.
template <bool kCareful>
void Warp::run_path() {
  const Op* const first = &kernel_->ops[pc_];
  const std::uint32_t* rank = &kernel_->ranks[pc_];
  const OpMarks* marks = op_marks_ + pc_;
  const LaneMask active = active_;
  pc_ = kFallThrough;
  redirected_ = false;
  const Op* next = first;
  const auto count = [&] { cluster_->count_steps(next - first, lane_count(active)); };
  try {
    do {
      const Op& op = *next++;
      const LaneMask lanes = active & (predicate(op.guard) ^ std::int64_t{op.guard_flip});
      if (kCareful && (*marks++ != 0 || watched_) && !attend_to(op, lanes)) {
        --next;
        break;
      }
      if (lanes != 0) op.execute(*this, op, lanes);
      if (kCareful && !redirected_ && *++rank >= rank_limit_) break;
    } while (!redirected_);
  } catch (const Fault&) {
    count();
    throw;
  }
  if (pc_ == kFallThrough) pc_ = static_cast<Pc>(next - kernel_->ops.data());
  count();
}

void Warp::run_slice(std::uint32_t branch_budget) {
  const auto is_ready = [](const Path& path) { return path.state == PathState::kReady; };
  if (std::none_of(paths_.begin(), paths_.end(), is_ready)) {
    restate(live_, PathState::kYielded, PathState::kReady, 0);
  }
  while (pick_path()) {
    do {
      minds_marks_ || rank_limit_ != kNoRankLimit ? run_path<true>() : run_path<false>();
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
