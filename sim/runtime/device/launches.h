#pragma once

#include <memory>
#include <set>

#include "sim/formats/report/policy.h"
#include "sim/runtime/device/device.h"

namespace gpusim {

class GapWatch;
class Profiler;
namespace check {
class Findings;
}

/// Launches that share a report, in which a finding that comes up again is only counted.
class Launches {
 public:
  /// Throws InputError for a bad `allow` or `deny`.
  Launches(Device& device, const RunOptions& options);
  Launches(const Launches&) = delete;
  Launches& operator=(const Launches&) = delete;
  ~Launches();

  /// As Device::launch(). False if a fault stopped the kernel; no other may run after that. Others
  /// may run while one is paused.
  bool run(const Kernel& kernel, const LaunchConfig& config, const LaunchTask& task = {});
  /// Checks what the launches have left in all of memory, as results that the host will read.
  void expose_all_memory();
  void add_fault(Finding fault);
  unsigned threads() const { return execution_.threads; }
  /// The kernels that ran must still be loaded.
  Report report() &&;

 private:
  LaunchResult run_checked(const Kernel& kernel, const LaunchConfig& config,
                           const ExecutionOptions& execution, const LaunchTask& task,
                           std::optional<GapWatch>& watch);
  LaunchResult run_unchecked(const Kernel& kernel, const LaunchConfig& config,
                             ExecutionOptions& execution);
  /// Notes that the finding is left out, if a gap may explain it.
  bool withholds(GapWatch& watch, const Finding& finding);
  void add_notes();

  Device& device_;
  Policy policy_;
  std::unique_ptr<Observer> log_;
  bool checks_;
  std::vector<std::unique_ptr<check::Findings>> findings_;  // Each is for one launch at a time.
  std::vector<check::Findings*> idle_findings_;
  std::unique_ptr<Profiler> profiler_;
  ExecutionOptions execution_;
  Report report_;
  std::set<std::string> withheld_;         // The identities of findings.
  std::set<const Kernel*> whole_kernels_;  // Those that could not be sampled.
  bool missed_resources_ = false;
  bool was_steered_ = false;
};

}  // namespace gpusim
