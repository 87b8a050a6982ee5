// All the checks, as one listener. docs/checks.md gives their rules and limits.
#pragma once

#include <memory>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/observer.h"

namespace gpusim::check {

class UnwrittenAllocations;

class Checker : public Observer {
 public:
  /// Of all launches so far, in the order in which they first came up.
  virtual const std::vector<Finding>& findings() const = 0;
};

/// `unwritten` must outlive it.
std::unique_ptr<Checker> make_checker(UnwrittenAllocations& unwritten);

}  // namespace gpusim::check
