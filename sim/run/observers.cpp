#include "sim/run/observers.h"

#include "sim/check/checker.h"
#include "sim/log/operation_log.h"
#include "sim/profile/profiler.h"

namespace gpusim {

Observers::Observers(const RunOptions& options, std::string_view arch) {
  if (options.log != nullptr) {
    observers_.push_back(make_operation_log(*options.log, options.log_filter));
  }
  if (options.check) {
    auto checker = check::make_checker();
    checker_ = checker.get();
    observers_.push_back(std::move(checker));
  }
  if (options.check || options.profile) {
    auto profiler = std::make_unique<Profiler>(options.profile, arch);
    profiler_ = profiler.get();
    observers_.push_back(std::move(profiler));
  }
}

std::vector<Observer*> Observers::all() const {
  std::vector<Observer*> all;
  all.reserve(observers_.size());
  for (const std::unique_ptr<Observer>& observer : observers_) all.push_back(observer.get());
  return all;
}

std::string_view Observers::coverage() const {
  if (checker_ != nullptr) return "";
  return "only faults that stop a run were looked for, not races, missing waits or missing fences";
}

void Observers::add_results_to(Report& report) const {
  // A fault ends the run, so it is the last finding.
  if (checker_ != nullptr) {
    const std::vector<Finding>& found = checker_->findings();
    report.findings.insert(report.findings.begin(), found.begin(), found.end());
  }
  if (profiler_ != nullptr) profiler_->add_to(report);
}

}  // namespace gpusim
