// `gpusim test`, and `gpusim-hwcheck run`: many traces, and a verdict on each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpusim/run.h"
#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

struct TestRequest {
  std::vector<std::string> paths;
  std::string shard = "0/1";
  std::string junit_file;  ///< Empty for none.
};

/// Is told how many threads it may use.
using TraceTest = std::function<TestResult(const std::filesystem::path& trace, unsigned threads)>;

/// Shares the traces out among `threads`, and prints the verdicts in the order of the traces.
ExitStatus test_command(const TestRequest& request, unsigned threads, const TraceTest& test);

/// Holds each trace to its own expectations.
ExitStatus test_command(const TestRequest& request, const RunOptions& options);

}  // namespace gpusim::cli
