// A correct trace, and what becomes of its mutants.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "gpusim/run.h"
#include "tests/analysis/mutation/mutants.h"
#include "tests/analysis/mutation/spoiling.h"

namespace gpusim::test {

struct Verdict {
  enum Kind {
    kCaught,  ///< The first checked run has an error finding. A mismatch alone does not count.
    kMissed,  ///< It has none, yet the output changes under some seed.
    kWarned,  ///< The output stays, and there is a warning that the original does not get.
    kSilent,
  };

  Kind kind = kSilent;
  std::string detail;  ///< The finding's code, or how the output changes.
};

class Subject {
 public:
  /// Throws std::runtime_error unless `trace` is clean under all `seeds`.
  Subject(Trace trace, unsigned seeds);

  /// Each of its launches has `module_text`.
  const Trace& trace() const { return trace_; }
  /// The text of each module.
  const std::map<std::filesystem::path, std::string>& modules() const { return modules_; }

  Verdict judge(const std::filesystem::path& module, const Mutant& mutant) const;
  /// Whether the output stays the same if `threads` get wrong values from the load on `line`.
  bool ignores_load(const std::filesystem::path& module, int line, const Threads& threads) const;

 private:
  Trace with_text(const std::filesystem::path& module, const std::string& text) const;
  Report run_unchecked(const Trace& trace, unsigned seed) const;
  /// Empty if the output is as it should be.
  std::string difference(const Report& report) const;

  Trace trace_;
  unsigned seeds_;
  RunOptions options_{.threads = 1, .all_warnings = true};
  std::map<std::filesystem::path, std::string> modules_;
  Report original_;
  /// Buffers that have no `expect`, but that the original leaves the same under every seed.
  std::set<std::string> steady_;
};

}  // namespace gpusim::test
