// All the checks, as one listener. docs/checks.md has their rules, and docs/checker.md the method.
#pragma once

#include <memory>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/observer.h"

namespace gpusim::check {

class UnwrittenAllocations;

class Checker : public Observer {
 public:
  /// The findings of all launches so far, in the order in which they first came up.
  virtual const std::vector<Finding>& findings() const = 0;
};

/// `unwritten` must outlive the checker.
std::unique_ptr<Checker> make_checker(UnwrittenAllocations& unwritten);

}  // namespace gpusim::check
