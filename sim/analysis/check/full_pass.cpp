#include "sim/analysis/check/full_pass.h"

#include "sim/analysis/check/all_checks.h"
#include "sim/analysis/check/replay/undo_log.h"
#include "sim/core/machine/heap.h"
#include "sim/core/machine/services.h"

namespace gpusim::check {
namespace {

/// Thrown if a replay writes memory that the first run left alone.
struct ReplayDiverged {};
/// Thrown once the rest of a replay can change nothing.
struct ReplaySettled {};

class FullChecks final : public AllChecks {
 public:
  /// `first_run` is null unless this listens to a replay.
  FullChecks(const CheckedLaunch& checked, Findings& findings, Ledger& ledger,
             const FullChecks* first_run)
      : AllChecks(findings, ledger,
                  first_run != nullptr ? &first_run->open_.late_writes() : nullptr),
        checked_(checked),
        first_run_(first_run),
        earlier_findings_(findings.all().size()) {
    if (checked.options.heap != nullptr) heap_at_start_ = checked.options.heap->now();
  }

  void launch_started(const LaunchContext& launch) override {
    if (first_run_ == nullptr && checked_.task)
      program_.emplace(ledger_, checked_.task, launch, findings_);
    races_.emplace(launch, findings_, open_, program_ ? &*program_ : nullptr,
                   [](const Allocation& /*allocation*/) { return true; });
    values_.emplace(launch, findings_, first_run_ == nullptr ? &checked_.suspects : nullptr, open_);
  }

  void cluster_finished(const Cluster& cluster) override {
    AllChecks::cluster_finished(cluster);
    if (first_run_ != nullptr && first_run_->open_.are_settled_in(open_)) throw ReplaySettled{};
  }

  void before_access(const Warp& warp, const Op& op, const Request& request,
                     const Access& access) override {
    if (request.kind != AccessKind::kRead && access.space == Space::kGlobal &&
        access.allocation->address != kServiceMemory) {
      access.each_run([&](LaneRun run) {
        before_write(*access.allocation, access.address(run.first), run.bytes(request.bytes));
      });
    }
    AllChecks::before_access(warp, op, request, access);
  }

  void issued(const InFlight& flight) override {
    AllChecks::issued(flight);
    each_global_piece(flight, &Piece::to,
                      [&](const Allocation& target, std::uint64_t address, std::uint64_t bytes) {
                        before_write(target, address, bytes);
                      });
  }

  void freeing(const Warp& warp, const Op& op, unsigned lane, const Allocation& block) override {
    open_.clear_suspicions();
    races_->freeing(warp, op, lane, block);
  }

  void pausing() {
    has_paused_ = true;
    if (program_) program_->publish(races_->shadow());
    races_->shadow().resumed();
  }

  void conclude(const LaunchResult& result) {
    if (program_) {
      program_->publish(races_->shadow());
      program_->finish();
    }
    races_.reset();
    values_.reset();
    if (open_.needs_replay()) judge_open_races(result);
    checked_.suspects.sources().explain_by_races(checked_.kernel, findings_.all());
  }

 private:
  void judge_open_races(const LaunchResult& result) {
    Findings replays_findings;
    Ledger no_tasks;
    FullChecks replay(checked_, replays_findings, no_tasks, this);
    GlobalMemory before = undo_.before(checked_.memory);
    const ExecutionOptions& options = checked_.options;
    std::optional<Heap> heap;
    if (checked_.kernel.uses_heap && options.heap != nullptr)
      heap = options.heap->as_at(heap_at_start_, before);
    bool repeats = false;
    try {
      const LaunchResult again = launch(before, checked_.kernel, checked_.config,
                                        {.seed = options.seed,
                                         .max_steps = options.max_steps,
                                         .observers = {&replay},
                                         .progress = options.progress,
                                         .sample = options.sample,
                                         .heap = heap ? &*heap : nullptr});
      // The flags that a paused launch waited for are set from the start of its replay.
      repeats = has_paused_ ? !again.fault
                            : again.stats.thread_instructions == result.stats.thread_instructions;
    } catch (const ReplaySettled&) {
      repeats = true;
    } catch (const ReplayDiverged&) {
      // The host has changed mapped memory since the first run read it.
    }
    // If the launch does not repeat, nothing shows any race to be harmless.
    open_.publish(repeats ? &replay.open_ : nullptr, findings_, earlier_findings_);
    if (!open_.forgot_reads()) return;
    // Only the replay has compared the writes with those reads.
    findings_.add_missing(replays_findings);
    if (!repeats) replay.open_.publish(nullptr, findings_, earlier_findings_);
  }

  void before_write(const Allocation& allocation, std::uint64_t address, std::uint64_t bytes) {
    if (first_run_ == nullptr) return undo_.save(allocation, address, bytes);
    if (!first_run_->undo_.has_saved(allocation)) throw ReplayDiverged{};
  }

  const CheckedLaunch& checked_;
  const FullChecks* first_run_;
  std::size_t earlier_findings_;  // Those of earlier launches.
  bool has_paused_ = false;
  UndoLog undo_;
  Heap::Moment heap_at_start_;
};

}  // namespace

LaunchResult run_full_pass(const CheckedLaunch& launch) {
  FullChecks checks(launch, launch.findings, launch.ledger, nullptr);
  ExecutionOptions options = launch.options;
  options.observers.insert(options.observers.end(), {&launch.profiler, &checks});
  if (options.pause) {
    options.pause = [&](const Pause& pause) {
      checks.pausing();
      return launch.options.pause(pause);
    };
  }
  LaunchResult result = gpusim::launch(launch.memory, launch.kernel, launch.config, options);
  checks.conclude(result);
  return result;
}

}  // namespace gpusim::check
