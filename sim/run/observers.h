#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "gpusim/run.h"
#include "sim/machine/observer.h"

namespace gpusim {

class Profiler;
namespace check {
class Checker;
}

/// Whatever listens to the machine during one run.
class Observers {
 public:
  Observers(const RunOptions& options, std::string_view arch);

  std::vector<Observer*> all() const;
  /// What was not looked for, as a note for the report. Empty with the checks on.
  std::string_view coverage() const;
  void add_results_to(Report& report) const;

 private:
  std::vector<std::unique_ptr<Observer>> observers_;
  // Each is one of observers_, or null.
  const check::Checker* checker_ = nullptr;
  const Profiler* profiler_ = nullptr;
};

}  // namespace gpusim
