#include "sim/runtime/device/launches.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/analysis/check/checker.h"
#include "sim/analysis/log/operation_log.h"
#include "sim/analysis/profile/profiler.h"
#include "sim/core/base/cores.h"
#include "sim/core/base/symbols.h"
#include "sim/core/machine/geometry.h"
#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/problems.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/report/source.h"
#include "sim/formats/report/text.h"
#include "sim/isa/ptx/target.h"
#include "sim/runtime/device/gap_watch.h"

namespace gpusim {

Launches::Launches(Device& device, const RunOptions& options)
    : device_(device),
      policy_(options.allow, options.deny, options.all_warnings),
      checks_(options.check),
      execution_{
          threads_or_cores(options.threads), options.seed, options.max_steps, {}, options.progress},
      report_{.seed = options.seed} {
  if (options.log != nullptr) {
    log_ = make_operation_log(*options.log, options.log_filter);
    execution_.observers.push_back(log_.get());
  }
  if (options.check || options.profile)
    profiler_ = std::make_unique<Profiler>(options.profile, device.arch());
}

Launches::~Launches() = default;

LaunchResult Launches::run_checked(const Kernel& kernel, const LaunchConfig& config,
                                   const ExecutionOptions& execution, const LaunchTask& task,
                                   std::optional<GapWatch>& watch) {
  if (idle_findings_.empty())
    idle_findings_.push_back(findings_.emplace_back(std::make_unique<check::Findings>()).get());
  check::Findings& findings = *idle_findings_.back();
  idle_findings_.pop_back();
  const std::size_t earlier = findings.all().size();
  LaunchResult result =
      device_.checker_->run({device_.memory_, kernel, config, execution, task.task,
                             *device_.suspects_, device_.ledger(), findings, *profiler_});
  idle_findings_.push_back(&findings);
  for (std::size_t i = earlier; watch && i < findings.all().size();) {
    if (withholds(*watch, findings.all()[i])) {
      findings.erase(i);
    } else {
      ++i;
    }
  }
  return result;
}

LaunchResult Launches::run_unchecked(const Kernel& kernel, const LaunchConfig& config,
                                     ExecutionOptions& execution) {
  if (!profiler_) return launch(device_.memory_, kernel, config, execution);
  ProfilerTeam team(*profiler_);
  const auto recruit = [&] { return std::vector<Observer*>{&team.recruit()}; };
  if (execution.observers.empty() && execution.seed == 0) {
    execution.recruit_observers = recruit;
  } else {
    execution.observers.push_back(profiler_.get());
  }
  LaunchResult result = launch(device_.memory_, kernel, config, execution);
  team.hand_in();
  return result;
}

bool Launches::run(const Kernel& kernel, const LaunchConfig& config, const LaunchTask& task) {
  if (config.parameters.size() != kernel.parameter_bytes) {
    throw InputError(fmt::format("kernel '{}' takes {} bytes of parameters, but is given {}",
                                 kernel.name, kernel.parameter_bytes, config.parameters.size()));
  }
  device_.prepare_launch(checks_, report_.findings);
  ExecutionOptions execution = execution_;
  execution.pause = task.pause;
  execution.sample = device_.sample();
  execution.heap = &device_.heap();
  std::optional<GapWatch> watch;
  if (execution.sample != 0 && (volume(config.grid) > execution.sample || !device_.gaps().empty()))
    execution.observers.push_back(&watch.emplace(device_, kernel));
  LaunchResult result = checks_ ? run_checked(kernel, config, execution, task, watch)
                                : run_unchecked(kernel, config, execution);
  if (watch) {
    if (result.fault) result.fault->code = to_string(result.fault->kind);
    if (result.fault && withholds(*watch, *result.fault)) result.fault.reset();
    watch->settle(config.parameters, result.skipped_blocks != 0);
    if (result.skipped_blocks == 0 && watch->has_explained_any())
      result.skipped_blocks = volume(config.grid);
    if (result.had_to_run_whole && whole_kernels_.insert(&kernel).second) {
      report_.notes.push_back(
          fmt::format("kernel '{}' was not sampled, since its blocks may wait for each other",
                      brief_kernel_name(kernel.name)));
    }
  }
  device_.tidy_heap();
  if (checks_) device_.expose_results(true, report_.findings);
  report_.skipped_blocks += result.skipped_blocks;
  report_.stats.warp_instructions += result.stats.warp_instructions;
  report_.stats.thread_instructions += result.stats.thread_instructions;
  report_.printed += result.printed;
  missed_resources_ |= kernel.resources_were_missed();
  was_steered_ |= result.was_steered;
  if (result.fault) add_fault(*result.fault);
  return !result.fault;
}

bool Launches::withholds(GapWatch& watch, const Finding& finding) {
  if (!watch.may_explain(finding)) return false;
  if (!withheld_.insert(identity_of(finding)).second) return true;
  const SourcePlace place = place_of(finding.sites.front());
  report_.notes.push_back(fmt::format(
      "{}:{} was not judged{}: it depends on data that skipped blocks would have written, and "
      "showed '{}' on what lay there instead",
      place.file.string(), place.line,
      require_code(finding.code).stops_the_run() ? ", nor the rest of its launch" : "",
      finding.code));
  return true;
}

void Launches::expose_all_memory() { device_.expose_results(false, report_.findings); }

void Launches::add_fault(Finding fault) {
  std::erase_if(fault.sites, [](const Site& site) { return site.line == 0; });  // Generated.
  fault.code = to_string(fault.kind);
  if (fault.help.empty()) fault.help = as_clause(require_code(fault.code).repair);
  report_.findings.push_back(std::move(fault));
}

void Launches::add_notes() {
  if (!checks_) {
    report_.notes.emplace_back(
        "only faults that stop a run were looked for, not races, missing waits or missing fences");
  }
  if (report_.partial()) report_.notes.emplace_back(kPartialNote);
  if (missed_resources_) report_.notes.emplace_back(kUnknownResourcesNote);
  const std::optional<ptx::Target> nvidia = ptx::parse_target(device_.arch());
  if (!nvidia) {
    report_.notes.emplace_back("gpusim's AMD rules have not been compared with an AMD GPU");
  } else if (nvidia->runs(ptx::kSm100)) {
    report_.notes.push_back(
        fmt::format("gpusim's rules for {} follow the manual, published results and Hopper; they "
                    "have not been compared with a Blackwell GPU",
                    device_.arch()));
  } else if (nvidia->sm != ptx::kSm90.sm) {
    report_.notes.push_back(
        fmt::format("values are those of Hopper (sm_90), and may differ on {}", device_.arch()));
  }
}

Report Launches::report() && {
  // A fault ends the run, so it is the last finding.
  for (auto part = findings_.rbegin(); part != findings_.rend(); ++part) {
    const std::vector<Finding>& found = (*part)->all();
    report_.findings.insert(report_.findings.begin(), found.begin(), found.end());
  }
  if (profiler_ != nullptr) profiler_->add_to(report_);
  add_notes();
  policy_.apply(report_);
  if (was_steered_ && !report_.has_errors()) report_.notes.emplace_back(kScheduleNote);
  return std::move(report_);
}

}  // namespace gpusim
