#include "sim/analysis/check/checker.h"

#include <cstdlib>
#include <list>

#include "gpusim/error.h"
#include "sim/analysis/check/full_pass.h"
#include "sim/analysis/check/quick_checks.h"
#include "sim/core/machine/code_graph.h"

namespace gpusim::check {
namespace {

/// A program that has run fewer warp instructions gains too little from rough touches.
constexpr std::uint64_t kExactSteps = 1 << 16;

/// One run of a launch by one plan.
class Attempt {
 public:
  Attempt(const CheckedLaunch& launch, const Plan& plan, Slabs& slabs, std::uint64_t earlier_steps)
      : launch_(launch),
        plan_(plan),
        earlier_steps_(earlier_steps),
        claims_(launch.suspects, slabs,
                plan.is_serial || volume(launch.config.grid) == 1 ? 1 : launch.options.threads),
        profilers_(launch.profiler) {}

  /// Before it throws a Setback, it puts memory back.
  LaunchResult run() {
    try {
      LaunchResult result = launch(launch_.memory, launch_.kernel, launch_.config, options());
      if (result.fault) throw Setback{};
      conclude(result.stats.warp_instructions);
      return result;
    } catch (const Setback& setback) {
      give_up(setback);
    } catch (const SuspectStored&) {
      give_up({});
    } catch (const UnsupportedError&) {
      give_up({});
    } catch (...) {
      claims_.clear_suspects();
      throw;
    }
  }

 private:
  struct Listener {
    explicit Listener(Attempt& attempt)
        : checks(attempt.launch_, attempt.plan_, attempt.claims_, findings,
                 attempt.profilers_.recruit()) {}

    Findings findings;
    QuickChecks checks;
  };

  ExecutionOptions options() {
    ExecutionOptions options = launch_.options;
    const auto recruit = [this] {
      return std::vector<Observer*>{&listeners_.emplace_back(*this).checks};
    };
    if (plan_.is_serial) {
      options.observers = recruit();
    } else {
      options.recruit_observers = recruit;
    }
    if (options.pause)
      options.pause = [](const Pause& /*pause*/) -> std::optional<std::uint64_t> {
        throw Setback{};
      };
    return options;
  }

  [[noreturn]] void give_up(Setback setback) {
    for (auto& entry : claims_.all()) entry.second.undo();
    throw setback;
  }

  void require_all_heard(bool has_findings) const {
    const bool has_loads = std::ranges::any_of(
        listeners_, [](const Listener& each) { return each.checks.has_judged_relaxed_load; });
    const auto matters = [&](QuickChecks::Unheard QuickChecks::*memory) {
      return std::ranges::any_of(listeners_, [&](const Listener& each) {
        const QuickChecks::Unheard& unheard = each.checks.*memory;
        return (has_findings && unheard.may_order) || (has_loads && unheard.may_flag);
      });
    };
    if (matters(&QuickChecks::unheard_shared)) throw Setback{Setback::Remedy::kSharedHistories};
    if (matters(&QuickChecks::unheard_global)) throw Setback{Setback::Remedy::kOneThread};
  }

  void conclude(std::uint64_t steps) {
    std::vector<const Findings*> findings;
    StrongAccesses strong;
    for (Listener& listener : listeners_) {
      listener.checks.thread_finished();
      if (!listener.findings.all().empty()) findings.push_back(&listener.findings);
      strong.add(launch_.kernel, listener.checks.strong_accesses());
    }
    if (plan_.has_clocks()) require_all_heard(!findings.empty());
    for (auto& entry : claims_.all()) {
      if (entry.second.may_hide_host_writes()) throw Setback{};
    }
    if (launch_.task)
      sum_up(claims_, strong, launch_.task, launch_.ledger, earlier_steps_ + steps > kExactSteps);
    claims_.clear_suspects();
    launch_.findings.merge(findings);
    profilers_.hand_in();
  }

  const CheckedLaunch& launch_;
  const Plan& plan_;
  std::uint64_t earlier_steps_;
  Claims claims_;
  ProfilerTeam profilers_;
  std::list<Listener> listeners_;
};

bool may_be_quick(const CheckedLaunch& launch) {
  const bool is_dependent = launch.task && launch.task->before.tasks != launch.task->start.tasks;
  return launch.options.seed == 0 && launch.options.observers.empty() && !is_dependent &&
         !launch.kernel.uses_heap && std::getenv("GPUSIM_FULL_PASS") == nullptr;
}

}  // namespace

std::optional<LaunchResult> Checker::run_quick_pass(const CheckedLaunch& launch) {
  constexpr unsigned kFullPassesAfterSetback = 7;
  const Kernel& kernel = launch.kernel;
  auto& [plan, full_passes_to_come] = experience_[&kernel];
  if (full_passes_to_come != 0) {
    --full_passes_to_come;
    return std::nullopt;
  }
  const auto is_gone = [&](const auto& entry) {
    return launch.memory.find(entry.first) == nullptr;
  };
  if (std::ranges::any_of(plan.allocations, is_gone)) plan = {};
  // Stamps know of no waits for shared memory, and of no other block in it.
  if (kernel.has_async_writes || kernel.tensor_blocks != 0 || !kernel.wait_queues.empty() ||
      volume(launch.config.cluster.value_or(kernel.required_cluster.value_or(Dim3{}))) != 1)
    plan.shared = Care::kHistories;
  CodeGraph::of(kernel);  // Before there are threads.
  for (;;) {
    try {
      return Attempt(launch, plan, slabs_, steps_).run();
    } catch (const Setback& setback) {
      if (plan.amend(setback)) continue;
      if (setback.remedy == Setback::Remedy::kFullPass)
        full_passes_to_come = kFullPassesAfterSetback;
      return std::nullopt;
    }
  }
}

LaunchResult Checker::run(const CheckedLaunch& launch) {
  // However often the launch runs, its caller hears of one start.
  ExecutionOptions options = launch.options;
  std::atomic<bool> has_started = false;
  if (options.progress) {
    options.progress = [&](std::uint64_t started, std::uint64_t total) {
      if (started != 1 || !has_started.exchange(true)) launch.options.progress(started, total);
    };
  }
  const CheckedLaunch own{launch.memory, launch.kernel,   launch.config,
                          options,       launch.task,     launch.suspects,
                          launch.ledger, launch.findings, launch.profiler};
  std::optional<LaunchResult> result = may_be_quick(own) ? run_quick_pass(own) : std::nullopt;
  if (!result) result = run_full_pass(own);
  steps_ += result->stats.warp_instructions;
  forget_joins();
  return *std::move(result);
}

}  // namespace gpusim::check
