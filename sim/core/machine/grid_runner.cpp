// The outcome is that of this serial schedule, whatever the number of threads: run each cluster in
// ticket order, until it finishes or needs another; park those that do, and retry them now and
// then. The grid's first and last few clusters also pause at strong accesses (see pacer.h), and
// each of those two groups takes turns until none of its clusters is paused. A ticket stands for
// one cluster, unless the kernel cancels clusters (see launch_control.h).
#include "sim/core/machine/grid_runner.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "sim/core/base/splitmix.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/fault.h"
#include "sim/core/machine/loops.h"
#include "sim/core/machine/observer.h"
#include "sim/core/machine/occupancy.h"
#include "sim/core/machine/stall_report.h"
#include "sim/core/machine/turns.h"
#include "sim/core/machine/weak/weak_memory.h"

namespace gpusim {
namespace {

// How far a thread may get ahead of the turn, which bounds the bookkeeping.
constexpr std::uint64_t kMaxLead = 4096;
// Threads take tickets, and turns, in batches of up to so many.
constexpr std::uint64_t kLargestBatch = 32;
constexpr std::uint64_t kBatchesPerThread = 32;
// A launch with fewer warps gets more threads only once it has run for a while.
constexpr std::uint64_t kWarpsWorthAThread = 128;
constexpr std::chrono::milliseconds kHeartbeat(5);
// Kernels rely on blocks starting roughly in order, so a seed only shuffles near neighbours.
constexpr std::uint64_t kShuffleWindow = 8;
// This many blocks at each end of the grid interleave. More would only make longer queues at locks.
constexpr std::uint64_t kInterleavedBlocks = 32;
constexpr std::size_t kMaxPrintedByGrid = 32 << 20;
// Beyond this much memory in parked clusters, favour_oldest() runs the oldest one for a step per
// kBytesPerStep.
constexpr std::uint64_t kFreeParkedBytes = 32 << 20;
constexpr std::uint64_t kBytesPerStep = 4;
// What a cluster that gets past a wait takes from the shared budget for good, unless a counter will
// end its loop. So a grid that meets at its barrier for ever is stopped, too.
constexpr std::uint64_t kStepsPerPassedWait = 64;
// Sweeps over a whole grid are slow, so between them time skips by this share of the wait so far.
constexpr std::uint64_t kSkippedShareOfGrid = 2;

// A launch pauses after so many sweeps in which all of it waits, since a loop may poll several
// words in turn. One that never stops working does after so many steps with no wait passed.
constexpr unsigned kSweepsBeforePause = 32;
constexpr std::uint64_t kStepsBeforePause = 1 << 18;

std::uint64_t cluster_bytes(const LaunchContext& launch) {
  const std::uint64_t warp = std::span(launch.kernel.initial_registers).size_bytes();
  return volume(launch.cluster) * (launch.block_warps() * warp + launch.shared_end);
}

bool is_resident(const LaunchContext& launch, std::uint64_t clusters) {
  return holds_at_once(launch.kernel,
                       {volume(launch.config.block), launch.config.dynamic_shared_bytes},
                       volume(launch.cluster), clusters);
}

std::uint64_t threads_for(const LaunchContext& launch, std::uint64_t tickets) {
  if (!launch.options.observers.empty() || launch.kernel.uses_heap) return 1;
  return std::clamp<std::uint64_t>(launch.options.threads, 1, tickets);
}

// A batch that waits for its turn would hold up all its clusters.
std::uint64_t batch_for(const LaunchContext& launch, std::uint64_t tickets, std::uint64_t threads) {
  const std::uint64_t batch = std::min(tickets / threads / kBatchesPerThread, kLargestBatch);
  const auto takes_turns = [](const Traits& traits) {
    return (traits.is_strong || traits.effect == Effect::kUpdates) && !is_shared(traits.space);
  };
  return batch == 0 || (threads > 1 && std::ranges::any_of(launch.kernel.traits, takes_turns))
             ? 1
             : batch;
}

class GridRunner {
 public:
  explicit GridRunner(const LaunchContext& launch)
      : launch_(launch),
        lots_(launch.chosen, launch.uncancellable),
        tickets_(lots_.size()),
        threads_(threads_for(launch, tickets_)),
        batch_(batch_for(launch, tickets_, threads_)) {
    turns_.pulse = [this](bool waits) { pulse(waits); };
  }

  LaunchResult run() {
    if (launch_.chosen * volume(launch_.cluster) * launch_.block_warps() >= kWarpsWorthAThread)
      double_threads();
    work();
    try {
      if (!helpers_.empty()) turns_.await_end((tickets_ + batch_ - 1) / batch_);
    } catch (const Turns::Cancelled&) {
      // A cluster or the caller has stopped the launch.
    }
    helpers_.clear();
    if (interruption_) std::rethrow_exception(interruption_);
    if (error_) std::rethrow_exception(error_);
    for (const Parked& parked : parked_) retire(*parked.cluster);
    result_.stats = turns_.stats();
    result_.was_steered = was_steered_ && !result_.fault;
    result_.skipped_blocks = volume(launch_.config.grid) - launch_.chosen * volume(launch_.cluster);
    return std::move(result_);
  }

 private:
  struct Parked {
    std::unique_ptr<Cluster> cluster;
    Cluster::Status status;
    std::uint64_t epoch;  // The value of `epoch_` when it last ran.
  };

  /// The launch as a cluster with observers of its own sees it.
  struct Seat {
    explicit Seat(const LaunchContext& all)
        : options(all.options), launch(all.with_options(options)) {
      options.observers = options.recruit_observers();
    }

    ExecutionOptions options;
    LaunchContext launch;
  };

  enum class Sweep : std::uint8_t { kAsStarted, kDown, kUp };  // The order of retries.

  void double_threads() {
    try {
      const std::uint64_t wanted = std::min(2 * helpers_.size() + 1, threads_ - 1);
      while (helpers_.size() < wanted && next_batch_ * batch_ < tickets_) {
        ++helpers_at_work_;
        helpers_.emplace_back([this] { work(); });
      }
    } catch (const std::system_error&) {
      --helpers_at_work_;
      threads_ = helpers_.size() + 1;  // The host allows no more, and fewer give the same result.
    }
  }

  void pulse(bool waits) {
    if (std::this_thread::get_id() != launcher_) return;
    if (!waits) double_threads();
    if (!launch_.options.progress) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_heartbeat_) return;
    next_heartbeat_ = now + kHeartbeat;
    report_progress(0);
  }

  // The caller's exception waits for no cluster's turn.
  void report_progress(std::uint64_t started) {
    try {
      launch_.options.progress(started, tickets_);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      interruption_ = std::current_exception();
      turns_.cancel();
      throw Turns::Cancelled{};
    }
  }

  void work() {
    std::unique_ptr<Cluster> cluster;
    try {
      for (std::uint64_t batch = next_batch_++; batch * batch_ < tickets_; batch = next_batch_++) {
        if (batch > kMaxLead) turns_.await(batch - kMaxLead);
        Stats uncounted;
        try {
          const std::uint64_t end = std::min((batch + 1) * batch_, tickets_);
          for (std::uint64_t ticket = batch * batch_; ticket < end; ++ticket)
            run_ticket(cluster, ticket, uncounted);
        } catch (const Turns::Cancelled&) {
          throw;
        } catch (...) {
          return stop(cluster.get(), batch, uncounted);
        }
        turns_.hand_in(batch, uncounted);
      }
      if (cluster && launch_.options.recruit_observers) {
        for (Observer* observer : cluster->launch().options.observers) observer->thread_finished();
      }
    } catch (const Turns::Cancelled&) {
      // An earlier cluster has stopped the launch.
    }
    --helpers_at_work_;
  }

  // Of all clusters that fail, the first in order is the one reported.
  void stop(const Cluster* cluster, std::uint64_t batch, const Stats& uncounted) {
    turns_.await(batch);
    turns_.count(uncounted);
    if (cluster != nullptr) retire(*cluster);
    try {
      throw;
    } catch (Fault& fault) {
      result_.fault = std::move(fault.finding);
    } catch (...) {
      error_ = std::current_exception();
    }
    turns_.cancel();
  }

  std::unique_ptr<Cluster> take_cluster() {
    std::unique_lock lock(mutex_);
    if (!spares_.empty()) {
      std::unique_ptr<Cluster> spare = std::move(spares_.back());
      spares_.pop_back();
      return spare;
    }
    if (!launch_.options.recruit_observers) {
      lock.unlock();
      return std::make_unique<Cluster>(launch_, turns_);
    }
    const Seat& seat = seats_.emplace_back(launch_);
    lock.unlock();
    for (Observer* observer : seat.options.observers) observer->launch_started(seat.launch);
    return std::make_unique<Cluster>(seat.launch, turns_);
  }

  void run_ticket(std::unique_ptr<Cluster>& cluster, std::uint64_t ticket, Stats& uncounted) {
    if (!cluster) cluster = take_cluster();
    if (launch_.options.progress) report_progress(ticket + 1);
    const std::uint64_t lot = shuffled(ticket);
    for (std::uint64_t number = lots_.start(lot); number < lots_.start(lot + 1); ++number)
      cluster->launch_control().add(sampled(number));
    cluster->start(ticket / batch_, interleaves(ticket));
    const Cluster::Status status = run(*cluster);
    const bool finished = status == Cluster::Status::kFinished;
    const bool last = ticket + 1 == tickets_;
    if (finished && !last && !cluster->has_turn() && cluster->printed().empty()) {
      uncounted.warp_instructions += cluster->stats().warp_instructions;
      uncounted.thread_instructions += cluster->stats().thread_instructions;
      return;
    }

    cluster->take_turn();
    ++epoch_;
    if (finished) {
      retire(*cluster);
    } else {
      parked_.push_back({std::move(cluster), status, epoch_});
      paused_ += status == Cluster::Status::kPaused ? 1 : 0;
    }
    // Should a parked cluster fail, this one must not be counted again.
    std::unique_ptr<Cluster> spare = std::move(cluster);
    if (!joins_the_paused(ticket + 1)) attend_to_parked(tickets_ - ticket - 1);
    cluster = std::move(spare);
  }

  Cluster::Status run(Cluster& cluster) {
    const Cluster::Status status = cluster.run();
    if (cluster.was_steered() && !was_steered_) was_steered_ = true;
    return status;
  }

  bool interleaves(std::uint64_t ticket) const {
    const std::uint64_t group = kInterleavedBlocks / volume(launch_.cluster);
    return launch_.may_pause && (ticket < group || ticket + group >= tickets_);
  }

  // Whether that cluster starts before the paused ones go on.
  bool joins_the_paused(std::uint64_t ticket) const {
    return paused_ != 0 && ticket < tickets_ && interleaves(ticket) &&
           paused_ * cluster_bytes(launch_) < kFreeParkedBytes / 2 &&
           is_resident(launch_, parked_.size() + 1);
  }

  // Lets the clusters that interleave take turns, until each has finished or has to wait.
  void resume_paused() {
    if (paused_ == 0) return;
    std::vector<Parked*> group;
    for (Parked& parked : parked_) {
      if (parked.status == Cluster::Status::kPaused || parked.cluster->pacer().may_pause())
        group.push_back(&parked);
    }
    // One of them sleeps through its waits, and so misses a flag that is set only for a moment.
    Parked* sleeper = group.size() > 2 ? group[group.size() - 2] : nullptr;
    while (paused_ != 0) {
      for (Parked* parked : group) {
        if (parked->status == Cluster::Status::kFinished) continue;
        // Under a seed, a wait with a limited number of tries may also run out.
        const bool polls = parked->epoch != epoch_ || launch_.options.seed != 0;
        if (parked->status == Cluster::Status::kPaused || (polls && parked != sleeper))
          retry(*parked);
      }
      if (paused_ == 0 && sleeper != nullptr && sleeper->status != Cluster::Status::kFinished &&
          sleeper->epoch != epoch_) {
        retry(*sleeper);
      }
    }
    retire_finished();
    retry_at_ = 1;
  }

  // Between its first cluster and its last, the grid is cut into equal parts, and one of each runs.
  std::uint64_t sampled(std::uint64_t number) const {
    const std::uint64_t last = volume(launch_.clusters()) - 1;
    const std::uint64_t chosen = launch_.chosen;
    if (last < chosen || number == 0) return number;
    if (number + 1 == chosen) return last;
    const auto start = [&](std::uint64_t part) { return 1 + part * (last - 1) / (chosen - 2); };
    return start(number - 1) +
           splitmix64(launch_.options.seed, number) % (start(number) - start(number - 1));
  }

  std::uint64_t shuffled(std::uint64_t ticket) const {
    if (launch_.options.seed == 0) return ticket;
    const std::uint64_t first = ticket - ticket % kShuffleWindow;
    std::vector<std::uint64_t> window;
    for (std::uint64_t index = first; index < std::min(first + kShuffleWindow, tickets_); ++index) {
      window.push_back(index);
    }
    std::sort(window.begin(), window.end(), [&](std::uint64_t left, std::uint64_t right) {
      return splitmix64(~launch_.options.seed, left) < splitmix64(~launch_.options.seed, right);
    });
    return window[ticket - first];
  }

  void retire(const Cluster& cluster) {
    turns_.count(cluster.stats());
    if (result_.printed.size() < kMaxPrintedByGrid) result_.printed += cluster.printed();
  }

  void attend_to_parked(std::uint64_t unstarted) {
    favour_oldest();
    resume_paused();
    // Retrying only when their number has doubled keeps a grid-wide barrier from being quadratic.
    if (parked_.size() >= retry_at_) {
      retry_parked();
      retry_at_ = std::max<std::size_t>(1, 2 * parked_.size());
    }
    while (!parked_.empty() && (unstarted == 0 || !is_resident(launch_, parked_.size() + 1))) {
      const std::uint64_t epoch_before = epoch_;
      retry_parked();
      choose_sweep(epoch_ - epoch_before);
      if (!parked_.empty()) check_progress(epoch_ != epoch_before, unstarted);
    }
  }

  // A cluster that looks like waiting may just be working, as with an atomic maximum that stays the
  // same. So the more memory parked clusters take, the longer the oldest runs before another
  // starts.
  void favour_oldest() {
    const std::uint64_t bytes = parked_.size() * cluster_bytes(launch_);
    if (bytes <= kFreeParkedBytes) return;
    const auto oldest = std::find_if(parked_.begin(), parked_.end(), [](const Parked& parked) {
      return parked.status == Cluster::Status::kPolling;
    });
    if (oldest == parked_.end()) return;
    const std::uint64_t steps =
        std::min((bytes - kFreeParkedBytes) / kBytesPerStep, idle_step_limit(launch_.options) / 2);
    while (oldest->status == Cluster::Status::kPolling &&
           oldest->cluster->stats().warp_instructions < steps) {
      retry(*oldest);
    }
    retire_finished();
  }

  // Changes the order of retries if the last sweep advanced few clusters. A chain of waits unwinds
  // in one sweep in its own direction, but only by a link or so in any other.
  void choose_sweep(std::uint64_t advanced) {
    if (advanced > kShuffleWindow || parked_.size() < 4 * kShuffleWindow) return;
    sweep_ = sweep_ == Sweep::kAsStarted ? Sweep::kDown
             : sweep_ == Sweep::kDown    ? Sweep::kUp
                                         : Sweep::kAsStarted;
  }

  void retry_parked() {
    std::vector<std::pair<std::uint64_t, Parked*>> order;
    for (Parked& parked : parked_) {
      order.emplace_back(index_of(parked.cluster->position(), launch_.clusters()), &parked);
    }
    if (sweep_ == Sweep::kUp) std::sort(order.begin(), order.end());
    if (sweep_ == Sweep::kDown) std::sort(order.rbegin(), order.rend());
    for (const auto& each : order) retry(*each.second);
    retire_finished();
    resume_paused();
  }

  void retry(Parked& parked) {
    Cluster& cluster = *parked.cluster;
    if (parked.epoch == epoch_ && parked.status == Cluster::Status::kStuck) return;
    if (parked.epoch != epoch_) cluster.memory_changed();
    const std::uint64_t writes_before = cluster.global_writes();
    const std::uint64_t steps_before = cluster.stats().warp_instructions;
    const bool was_paused = parked.status == Cluster::Status::kPaused;
    parked.status = run(cluster);
    const bool is_paused = parked.status == Cluster::Status::kPaused;
    paused_ = paused_ + (is_paused ? 1 : 0) - (was_paused ? 1 : 0);
    const bool finished = parked.status == Cluster::Status::kFinished;
    if (!was_paused && !is_paused)
      parked_steps_ += cluster.stats().warp_instructions - steps_before;
    if (const std::optional<Pc> wait = cluster.passed_wait()) note_passed_wait(*wait);
    if (finished) parked_steps_ = passing_steps_ = 0;
    if (finished || cluster.global_writes() != writes_before) ++epoch_;
    parked.epoch = epoch_;
  }

  // As at a grid-wide barrier that completes: the steps so far were work, and not waiting.
  void note_passed_wait(Pc wait) {
    const auto [counted, is_new] = counted_waits_.try_emplace(wait);
    if (is_new) counted->second = is_in_any_counting_loop(launch_.kernel, wait);
    if (!counted->second) passing_steps_ += kStepsPerPassedWait;
    parked_steps_ = 0;
  }

  void retire_finished() {
    for (Parked& parked : parked_) {
      if (parked.status != Cluster::Status::kFinished) continue;
      retire(*parked.cluster);
      const std::lock_guard lock(mutex_);
      spares_.push_back(std::move(parked.cluster));
    }
    std::erase_if(parked_, [](const Parked& parked) { return !parked.cluster; });
  }

  // Clusters that wait for each other share one budget, or a large grid would take hours to fail.
  void check_progress(bool memory_changed, std::uint64_t unstarted) {
    if (parked_steps_ + passing_steps_ > launch_.options.max_steps) {
      throw Fault{step_limit_finding(*parked_.front().cluster)};
    }
    if (launch_.options.pause && gives_way(memory_changed)) return;
    if (memory_changed) return;
    if (all_wait()) {
      for (const Parked& parked : parked_) parked.cluster->skip_time(kSkippedShareOfGrid);
    }
    std::vector<const Cluster*> waiting;
    std::uint64_t idle_steps = 0;
    bool all_stuck = true;
    for (const Parked& parked : parked_) {
      const bool stuck = parked.status == Cluster::Status::kStuck;
      if (!stuck && parked.cluster->idle_steps() == 0) return;
      all_stuck &= stuck;
      idle_steps += parked.cluster->idle_steps();
      waiting.push_back(parked.cluster.get());
    }
    if (all_stuck || idle_steps > idle_step_limit(launch_.options)) {
      throw Fault{deadlock_finding(waiting, unstarted)};
    }
  }

  bool all_wait() const {
    return std::all_of(parked_.begin(), parked_.end(), [](const Parked& parked) {
      return parked.status == Cluster::Status::kStuck || parked.cluster->idle_steps() != 0 ||
             parked.cluster->awaits_clock();
    });
  }

  // False if the launch is on its own: time may then skip, and a wait may be a deadlock.
  bool gives_way(bool memory_changed) {
    steps_at_pause_ = std::min(steps_at_pause_, parked_steps_);
    const bool waits = !memory_changed && all_wait();
    idle_sweeps_ = waits ? idle_sweeps_ + 1 : 0;
    if (waits ? idle_sweeps_ < kSweepsBeforePause
              : parked_steps_ - steps_at_pause_ < kStepsBeforePause)
      return true;
    const bool awaits_clock = std::any_of(parked_.begin(), parked_.end(), [](const Parked& parked) {
      return parked.cluster->awaits_clock();
    });
    // The other threads must keep off memory while others have it.
    while (helpers_at_work_ > static_cast<int>(turns_.sleepers())) std::this_thread::yield();
    if (launch_.weak_memory != nullptr) launch_.weak_memory->settle();
    const std::optional<std::uint64_t> passed =
        launch_.options.pause({!waits         ? Pause::Reason::kWorks
                               : awaits_clock ? Pause::Reason::kAwaitsClock
                                              : Pause::Reason::kAwaitsMemory,
                               std::exchange(epoch_at_pause_, epoch_) != epoch_});
    if (!passed) return false;
    for (const Parked& parked : parked_) parked.cluster->sleep(*passed);
    if (waits) parked_steps_ = 0;
    steps_at_pause_ = parked_steps_;
    idle_sweeps_ = 0;
    epoch_at_pause_ = ++epoch_;
    return true;
  }

  const LaunchContext& launch_;
  const Lots lots_;
  const std::uint64_t tickets_;
  std::uint64_t threads_;
  const std::uint64_t batch_;
  std::atomic<std::uint64_t> next_batch_ = 0;
  std::atomic<bool> was_steered_ = false;
  Turns turns_;
  std::atomic<int> helpers_at_work_ =
      0;  // All the threads that have not run out of tickets, less one.

  std::mutex mutex_;  // For the next three.
  std::list<Seat> seats_;
  std::vector<std::unique_ptr<Cluster>> spares_;
  std::exception_ptr interruption_;

  // These belong to the launching thread.
  const std::thread::id launcher_ = std::this_thread::get_id();
  std::vector<std::jthread> helpers_;
  std::chrono::steady_clock::time_point next_heartbeat_;

  // These belong to the holder of the turn.
  std::vector<Parked> parked_;
  std::size_t paused_ = 0;  // How many of them are only paused.
  std::size_t retry_at_ = 1;
  Sweep sweep_ = Sweep::kAsStarted;
  std::uint64_t epoch_ = 0;           // Advances whenever global memory may have changed.
  std::uint64_t parked_steps_ = 0;    // Since a parked cluster last finished or got past a wait.
  std::uint64_t passing_steps_ = 0;   // See kStepsPerPassedWait.
  std::map<Pc, bool> counted_waits_;  // Remembers is_in_any_counting_loop().
  std::uint64_t epoch_at_pause_ = 0;
  std::uint64_t steps_at_pause_ = 0;
  unsigned idle_sweeps_ = 0;
  LaunchResult result_;
  std::exception_ptr error_;
};

}  // namespace

LaunchResult run_grid(const LaunchContext& launch) {
  for (Observer* observer : launch.options.observers) observer->launch_started(launch);
  return GridRunner(launch).run();
}

}  // namespace gpusim
