#include "sim/runtime/device/launches.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/analysis/check/checker.h"
#include "sim/analysis/log/operation_log.h"
#include "sim/analysis/profile/profiler.h"
#include "sim/core/base/cores.h"
#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/report/text.h"
#include "sim/isa/ptx/target.h"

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
  if (options.check || options.profile) {
    profiler_ = std::make_unique<Profiler>(options.profile, device.arch());
    execution_.observers.push_back(profiler_.get());
  }
}

Launches::~Launches() = default;

check::Checker* Launches::take_checker() {
  if (!checks_) return nullptr;
  if (idle_checkers_.empty())
    return checkers_.emplace_back(check::make_checker(*device_.suspects_, device_.ledger())).get();
  check::Checker* checker = idle_checkers_.back();
  idle_checkers_.pop_back();
  return checker;
}

bool Launches::run(const Kernel& kernel, const LaunchConfig& config, const LaunchTask& task) {
  if (config.parameters.size() != kernel.parameter_bytes) {
    throw InputError(fmt::format("kernel '{}' takes {} bytes of parameters, but is given {}",
                                 kernel.name, kernel.parameter_bytes, config.parameters.size()));
  }
  device_.prepare_launch(checks_, report_.findings);
  check::Checker* const checker = take_checker();
  ExecutionOptions execution = execution_;
  if (checker != nullptr) {
    checker->set_task(task.task);
    execution.observers.push_back(checker);
  }
  if (task.pause) {
    execution.pause = [&](const Pause& pause) {
      if (checker != nullptr) checker->pausing();
      return task.pause(pause);
    };
  }
  const LaunchResult result = launch(device_.memory_, kernel, config, execution);
  if (checker != nullptr) {
    checker->conclude(device_.memory_, kernel, config, execution, result);
    idle_checkers_.push_back(checker);
    device_.expose_results(true, report_.findings);
  }
  report_.stats.warp_instructions += result.stats.warp_instructions;
  report_.stats.thread_instructions += result.stats.thread_instructions;
  report_.printed += result.printed;
  missed_resources_ |= kernel.resources_were_missed();
  was_steered_ |= result.was_steered;
  if (result.fault) add_fault(*result.fault);
  return !result.fault;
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
  if (missed_resources_) report_.notes.emplace_back(kUnknownResourcesNote);
  const std::optional<ptx::Target> nvidia = ptx::parse_target(device_.arch());
  if (!nvidia) {
    report_.notes.emplace_back("gpusim's AMD rules have not been compared with an AMD GPU");
  } else if (nvidia->sm != ptx::kSm90.sm) {
    report_.notes.push_back(
        fmt::format("values are those of Hopper (sm_90), and may differ on {}", device_.arch()));
  }
}

Report Launches::report() && {
  // A fault ends the run, so it is the last finding.
  for (auto checker = checkers_.rbegin(); checker != checkers_.rend(); ++checker) {
    const std::vector<Finding>& found = (*checker)->findings();
    report_.findings.insert(report_.findings.begin(), found.begin(), found.end());
  }
  if (profiler_ != nullptr) profiler_->add_to(report_);
  add_notes();
  policy_.apply(report_);
  if (was_steered_ && !report_.has_errors()) report_.notes.emplace_back(kScheduleNote);
  return std::move(report_);
}

}  // namespace gpusim
