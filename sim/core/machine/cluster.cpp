#include "sim/core/machine/cluster.h"

#include <algorithm>
#include <utility>

#include "sim/core/base/splitmix.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/loops.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/patterns.h"
#include "sim/core/machine/stall_report.h"
#include "sim/core/machine/turns.h"

namespace gpusim {
namespace {

constexpr std::uint32_t kSliceBranches = 1024;
constexpr std::uint32_t kSeededSliceBranches = 16;
// Waiting for the clock takes a few hundred rounds, so they are short. Each skips this share of the
// time waited so far, which is also the most by which the wait ends late. The longest skip is odd,
// so that a 32-bit clock moves too.
constexpr std::uint32_t kClockSliceBranches = 16;
constexpr std::uint64_t kSkippedShare = 16;
constexpr std::uint64_t kLongestSkip = 0x10'9E37'79B9;
// While some warps work and others wait, a transfer lands or other clusters run once in this many
// rounds.
constexpr std::uint64_t kPatience = 256;
// A loop that waits without any poll that we can recognise is looked for after this many steps.
// Where a warp loops without ever waiting, rounds are so long that looking costs little.
constexpr std::uint64_t kSuspectSteps = 1 << 23;
constexpr std::uint64_t kSuspectLoopSteps = 1 << 14;
// Polls over changing addresses never repeat, so a cluster also gives way after this many.
constexpr std::uint64_t kFirstGlobalPollAllowance = 1 << 12;
// Once it has made this many strong writes, a cluster lets other warps, then also other clusters,
// run after some of them. Which ones is random, because a fixed period can keep missing a lock's
// release.
constexpr std::uint64_t kUndisturbedWrites = 1 << 10;
constexpr std::uint64_t kUnpreemptedWrites = 1 << 13;
constexpr std::uint64_t kHandOverOdds = 32;
constexpr std::uint64_t kStepsPerPulse = 1 << 12;

// As on a GPU, what does not fit into the printf buffer is lost.
constexpr std::size_t kMaxPrintedBytes = 16 << 20;

}  // namespace

Cluster::Cluster(const LaunchContext& launch, Turns& turns) : launch_(launch), turns_(turns) {
  for (unsigned rank = 0; rank < volume(launch.cluster); ++rank) {
    blocks_.push_back(std::make_unique<Block>(*this, rank));
  }
}

void Cluster::start(std::uint64_t ticket, bool interleaves) {
  ticket_ = ticket;
  has_turn_ = was_steered_before_ = false;
  stats_ = {};
  printed_.clear();
  slept_ = clock_readings_ = global_writes_ = 0;
  start_next(interleaves);
}

void Cluster::start_next(bool interleaves) {
  const std::uint64_t index = launch_control_.take_next();
  position_ = position_at(index, launch_.clusters());
  strong_writes_ = waiting_rounds_ = global_polls_ = 0;
  global_poll_allowance_ = kFirstGlobalPollAllowance;
  watches_global_memory_ = awaits_clock_ = false;
  awaited_poll_.reset();
  round_ = {};
  random_state_ = splitmix64(launch_.options.seed, index);
  memory_changed();

  pacer_.reset(size() * launch_.block_warps(), interleaves, launch_.options.seed != 0);
  schedule_.clear();
  for (const auto& block : blocks_) {
    block->start(launch_.block_position(index, block->rank()));
    for (Warp& warp : block->warps()) schedule_.push_back(&warp);
  }
  live_warps_ = schedule_.size();
  barrier_.reset(live_warps_);
  transfers_.reset(live_warps_);
  for (Observer* observer : launch_.options.observers) observer->cluster_started(*this);
}

void Cluster::memory_changed() {
  stalls_.reset();
  idle_steps_ = waited_for_clock_ = 0;
}

void Cluster::skip_time(std::uint64_t share) {
  const std::uint64_t skipped = std::min(waited_for_clock_ / share, kLongestSkip);
  waited_for_clock_ += skipped;
  sleep(skipped);
}

Cluster::Status Cluster::run() {
  if (!round_.pauses_for_device) ended_wait_.reset();
  passed_wait_.reset();
  patterns_ = &Patterns::of_this_thread();
  for (;;) {
    if (const auto status = run_blocks()) return *status;
    if (!launch_control_.has_unstarted()) return Status::kFinished;
    was_steered_before_ = was_steered();
    start_next(pacer_.interleaves());
  }
}

// Returns a status if other clusters should run before these blocks can finish.
std::optional<Cluster::Status> Cluster::run_blocks() {
  while (live_warps_ != 0) {
    turns_.throw_if_cancelled();
    const std::uint64_t steps_before = stats_.warp_instructions;
    if (!run_round()) throw Fault{deadlock_finding({this})};
    if (live_warps_ == 0) break;
    if (stats_.warp_instructions > launch_.options.max_steps)
      throw Fault{step_limit_finding(*this)};
    if (const auto status = judge_round(stats_.warp_instructions - steps_before)) return status;
  }
  while (transfers_.land_oldest()) {
  }
  for (Observer* observer : launch_.options.observers) observer->cluster_finished(*this);
  return std::nullopt;
}

// Gives each warp one time slice. Returns false if all are blocked.
bool Cluster::run_round() {
  round_ = {};
  const bool seeded = launch_.options.seed != 0;
  if (seeded) {
    for (std::size_t i = schedule_.size(); i > 1; --i) {
      std::swap(schedule_[i - 1], schedule_[random(i)]);
    }
  }
  bool ran = false;
  for (Warp* warp : schedule_) {
    if (!warp->can_run()) continue;
    ran = true;
    if (pacer_.interleaves() && pacer_.sits_out(*warp)) {
      note_pause(*warp);
      continue;
    }
    run_slice(*warp);
    if (seeded && random(4) == 0) transfers_.land_oldest();
  }
  return ran;
}

void Cluster::run_slice(Warp& warp) {
  const std::uint64_t readings_before = clock_readings_;
  const unsigned long_runs_before = round_.long_runs;
  const std::uint64_t steps_before = stats_.warp_instructions;
  const std::uint32_t branches = awaits_clock_ ? kClockSliceBranches : kSliceBranches;
  warp.run_slice(launch_.options.seed != 0 ? 1 + random(kSeededSliceBranches) : branches,
                 *patterns_);
  if (clock_readings_ != readings_before) {
    round_.reads_clock = true;
  } else if (round_.long_runs != long_runs_before) {
    round_.works = true;
  }
  steps_since_pulse_ += stats_.warp_instructions - steps_before;
  if (steps_since_pulse_ < kStepsPerPulse) return;
  steps_since_pulse_ = 0;
  turns_.pulse(false);
}

// Time skips ahead only while nothing else can happen, or a time-out would expire before the work
// that it guards. Where other clusters may end the wait, that is for the grid's runner to decide.
void Cluster::judge_clock(std::uint64_t steps) {
  awaits_clock_ = round_.reads_clock && !round_.works && !has_counting_path();
  if (round_.works) waited_for_clock_ = 0;
  if (!awaits_clock_) return;
  waited_for_clock_ += steps;
  if (!round_.awaits_device) skip_time(kSkippedShare);
}

// Lands a transfer if warps are waiting. Returns a status if other clusters should run.
std::optional<Cluster::Status> Cluster::judge_round(std::uint64_t steps) {
  if (round_.is_delayed) {
    memory_changed();
    awaits_clock_ = false;
    return round_.pauses_for_device ? std::optional(Status::kPaused) : std::nullopt;
  }
  const bool idle = !round_.active;
  judge_clock(steps);
  // A loop that counts its way to an exit is working, however often it polls. One that pauses
  // between its polls is not.
  if (idle || !awaits_clock_) idle_steps_ = idle && !has_counting_path() ? idle_steps_ + steps : 0;
  const bool waiting = round_.awaits_cluster || round_.awaits_device;
  const bool impatient = waiting && (++waiting_rounds_ % kPatience == 0 || awaits_clock_);
  if ((idle || impatient) && transfers_.land_oldest()) return std::nullopt;

  const std::uint64_t suspect_steps = round_.long_runs != 0 ? kSuspectLoopSteps : kSuspectSteps;
  if (idle || stats_.warp_instructions > suspect_steps || watches_global_memory_) {
    const bool hopeless = idle_steps_ > idle_step_limit(launch_.options);
    if (hopeless || stalls_.finds_cycle(*this)) {
      if (transfers_.land_oldest()) return std::nullopt;
      if (round_.awaits_cluster && global_polls_ == 0) throw Fault{deadlock_finding({this})};
      return Status::kStuck;
    }
  }
  if (round_.gives_way || (round_.awaits_device && (idle || impatient))) return Status::kPolling;
  if (global_polls_ > global_poll_allowance_) {
    global_poll_allowance_ *= 2;
    return Status::kPolling;
  }
  return std::nullopt;
}

bool Cluster::has_counting_path() {
  return std::any_of(schedule_.begin(), schedule_.end(), [&](const Warp* warp) {
    return std::any_of(warp->paths().begin(), warp->paths().end(), [&](const Path& path) {
      if (path.state == PathState::kBlocked || path.state == PathState::kMeeting) return false;
      const auto known = counting_loops_.try_emplace(path.pc);
      if (known.second) known.first->second = is_in_counting_loop(launch_.kernel, path.pc);
      return known.first->second;
    });
  });
}

void Cluster::await_turn() {
  turns_.await(ticket_);
  has_turn_ = true;
}

bool Cluster::note_strong_write(Space space) {
  if (++strong_writes_ < kUndisturbedWrites || random(kHandOverOdds) != 0) return false;
  round_.gives_way |= space == Space::kGlobal && strong_writes_ > kUnpreemptedWrites;
  return true;
}

void Cluster::note_poll(Pc pc, PollTarget target, bool repeated) {
  const bool global = target == PollTarget::kGlobalMemory;
  if (global) ++global_polls_;
  if (global && repeated) awaited_poll_ = pc;
  if (!repeated && awaited_poll_ == pc) ended_wait_ = std::exchange(awaited_poll_, std::nullopt);
  if (!repeated) return note_activity();
  if (target != PollTarget::kMbarrier) pacer_.note_idle_poll();
  (global ? round_.awaits_device : round_.awaits_cluster) = true;
  watches_global_memory_ |= global;
}

void Cluster::warp_exited(const Warp& warp) {
  --live_warps_;
  barrier_.warp_exited(warp);
}

void Cluster::print(const std::string& text) {
  note_activity();
  if (printed_.size() < kMaxPrintedBytes) printed_ += text;
}

std::uint64_t Cluster::random(std::uint64_t bound) {
  return splitmix64(random_state_++, 0) % bound;
}

}  // namespace gpusim
