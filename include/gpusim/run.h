// Running traces: what `gpusim run` and `gpusim test` do.
//
//   const Report report = run(read_trace("trace.toml"));
//   if (!report.clean()) std::cerr << to_text(report);
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "gpusim/log_filter.h"
#include "gpusim/report.h"
#include "gpusim/trace.h"

namespace gpusim {

struct RunOptions {
  bool check = true;       ///< If false, only what stops a run is reported.
  unsigned threads = 0;    ///< 0 is one for each core. The result does not depend on it.
  std::uint64_t seed = 0;  ///< 0 is the plain order; any other picks another legal schedule.
  /// How many schedules to try, from `seed` on. The first that is not clean is reported.
  std::uint64_t seeds = 1;
  std::uint64_t max_steps = 100'000'000;  ///< Warp instructions that one cluster may execute.
  std::ostream* log = nullptr;            ///< Gets a JSON line for each memory operation.
  LogFilter log_filter;
  /// Findings to leave out, and warnings to make errors: CODE, CODE:LINE or CODE:FILE:LINE.
  std::vector<std::string> allow;
  std::vector<std::string> deny;
  bool profile = false;  ///< Count bank conflicts and sectors by line, into Report::profile.
  /// Called as each block or cluster of a launch starts, from any thread, and with `started` 0
  /// every few milliseconds in between. What it throws ends the run.
  std::function<void(std::uint64_t started, std::uint64_t total)> progress;
  /// Report the warnings in code that the user cannot change, instead of counting them in a note.
  bool all_warnings = false;
  /// Shrinks the GPU to this many multiprocessors. 0 leaves it as the trace or the arch has it.
  unsigned sms = 0;
  /// Of a launch with more blocks or clusters, only so many run: the first, the last and seeded
  /// others. The report is then partial(). 0 leaves it to the trace, which by default runs all.
  std::uint64_t sample = 0;
};

/// Throws InputError or UnsupportedError. What a kernel does wrong is a finding in the report.
Report run(const Trace& trace, const RunOptions& options = {});

/// Whether the buffers and the findings are those that `trace` expects.
bool meets_expectations(const Trace& trace, const Report& report);

struct TestResult {
  bool passed = false;
  std::string explanation;  ///< Of a failure, as lines of text.
  bool partial = false;     ///< See Report::partial().
};

/// Reads and runs a trace, and holds it to its expectations. Bad or unsupported input fails.
TestResult test_trace(const std::filesystem::path& file, const RunOptions& options = {});

/// `path` if it is a file, else the .toml files under it, sorted. Throws InputError if none.
std::vector<std::filesystem::path> find_traces(const std::filesystem::path& path);

}  // namespace gpusim
