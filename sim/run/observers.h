#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "gpusim/run.h"
#include "sim/machine/observer.h"

namespace gpusim {

class Profiler;

/// Whatever listens to the machine during one run. Checks join here when `options.check` is on.
class Observers {
 public:
  explicit Observers(const RunOptions& options);

  std::vector<Observer*> all() const;
  /// What was and was not looked for, as a note for the report.
  std::string_view coverage() const;
  void add_counts_to(Report& report) const;

 private:
  std::vector<std::unique_ptr<Observer>> observers_;
  const Profiler* profiler_ = nullptr;  // One of observers_, if any.
};

}  // namespace gpusim
