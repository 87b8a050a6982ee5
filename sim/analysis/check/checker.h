// All the checks, as one listener. docs/checks.md has their rules, and docs/checker.md the method.
#pragma once

#include <memory>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/launch.h"
#include "sim/core/machine/observer.h"

namespace gpusim::check {

class Ledger;
class SuspectAllocations;
struct Task;

class Checker : public Observer {
 public:
  /// Call it before each launch. With a task, the launch is also checked against the other tasks.
  virtual void set_task(std::shared_ptr<Task> task) = 0;
  /// Call it before the launch pauses.
  virtual void pausing() = 0;
  /// Call it after each launch, with that launch's arguments. It decides which races have changed
  /// a result, and may run the launch again for that, on a copy of the memory.
  virtual void conclude(const GlobalMemory& memory, const Kernel& kernel,
                        const LaunchConfig& config, const ExecutionOptions& options,
                        const LaunchResult& result) = 0;

  /// The findings of all launches so far.
  virtual const std::vector<Finding>& findings() const = 0;
};

/// Both must outlive the checker.
std::unique_ptr<Checker> make_checker(SuspectAllocations& suspects, Ledger& ledger);

}  // namespace gpusim::check
