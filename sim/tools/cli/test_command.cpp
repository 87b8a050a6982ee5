#include "sim/tools/cli/test_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <mutex>
#include <optional>
#include <sstream>

#include "sim/core/base/cores.h"
#include "sim/core/base/files.h"
#include "sim/core/base/shard.h"
#include "sim/formats/report/escape.h"
#include "sim/formats/report/junit.h"
#include "sim/formats/report/policy.h"
#include "sim/tools/cli/output_path.h"
#include "sim/tools/cli/status_line.h"

namespace gpusim::cli {
namespace {

std::vector<TimedResult> traces_to_test(const TestRequest& request) {
  const Shard shard = parse_shard(request.shard);
  std::vector<TimedResult> chosen;
  std::size_t seen = 0;
  for (const std::string& path : request.paths) {
    for (const std::filesystem::path& trace : find_traces(path)) {
      if (seen++ % shard.count == shard.index) chosen.push_back({trace});
    }
  }
  return chosen;
}

void print_verdict(const TimedResult& tested) {
  std::cout << (tested.result.passed ? "ok    " : "FAIL  ") << printable(tested.trace.string())
            << (tested.result.partial ? " (partial)\n" : "\n");
  std::istringstream lines(tested.result.explanation);
  for (std::string line; std::getline(lines, line);) {
    std::cout << (line.empty() ? "" : "      ") << line << '\n';
  }
  std::cout.flush();
}

class TestRun {
 public:
  TestRun(std::vector<TimedResult>& results, const TraceTest& test)
      : results_(results), test_(test), is_done_(results.size()) {}

  void run(unsigned threads) {
    show_status();
    const std::size_t workers = std::clamp<std::size_t>(results_.size(), 1, threads);
    in_parallel(results_.size(), workers, [&](std::size_t i) { run_one(i, threads / workers); });
  }

 private:
  void run_one(std::size_t i, unsigned threads) {
    const auto start = std::chrono::steady_clock::now();
    try {
      results_[i].result = test_(results_[i].trace, threads);
    } catch (const std::bad_alloc&) {
      results_[i].result = {false, kOutOfMemory};
    }
    results_[i].seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    print_up_to_first_unfinished(i);
  }

  void print_up_to_first_unfinished(std::size_t finished) {
    const std::lock_guard lock(mutex_);
    is_done_[finished] = true;
    ++done_;
    for (; printed_ < results_.size() && is_done_[printed_]; ++printed_) {
      status_.clear();
      print_verdict(results_[printed_]);
    }
    show_status();
  }

  void show_status() { status_.show(fmt::format("{} of {} traces", done_, results_.size())); }

  std::vector<TimedResult>& results_;
  const TraceTest& test_;
  StatusLine status_;

  std::mutex mutex_;  // For standard output, and the rest.
  std::vector<bool> is_done_;
  std::size_t done_ = 0;
  std::size_t printed_ = 0;
};

}  // namespace

ExitStatus test_command(const TestRequest& request, unsigned threads, const TraceTest& test) {
  std::vector<TimedResult> results = traces_to_test(request);
  check_output_path(request.junit_file);
  std::optional<OutputFile> junit;
  if (!request.junit_file.empty()) junit.emplace(request.junit_file);
  TestRun(results, test).run(threads);
  const auto failed = std::count_if(results.begin(), results.end(),
                                    [](const TimedResult& each) { return !each.result.passed; });
  const auto partial = std::count_if(results.begin(), results.end(),
                                     [](const TimedResult& each) { return each.result.partial; });
  std::cout << std::ssize(results) - failed << " passed, " << failed << " failed"
            << (partial == 0 ? "\n" : fmt::format("; {} partial, with blocks skipped\n", partial));
  if (junit) {
    junit->stream() << to_junit(results);
    junit->commit();
  }
  return failed == 0 ? kClean : kFailed;
}

ExitStatus test_command(const TestRequest& request, const RunOptions& options) {
  // A wrong rule is bad usage, not a failure of every trace.
  const Policy validated(options.allow, options.deny);
  return test_command(request, threads_or_cores(options.threads),
                      [&](const std::filesystem::path& trace, unsigned threads) {
                        RunOptions own = options;
                        own.threads = threads;
                        return test_trace(trace, own);
                      });
}

}  // namespace gpusim::cli
