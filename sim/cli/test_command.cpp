#include "sim/cli/test_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <iostream>
#include <optional>

#include "sim/base/files.h"
#include "sim/base/shard.h"
#include "sim/cli/status_line.h"
#include "sim/report/junit.h"
#include "sim/report/policy.h"
#include "sim/report/text.h"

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

class TestRun {
 public:
  TestRun(std::vector<TimedResult>& results, const TraceTest& test)
      : results_(results), test_(test), is_done_(results.size()) {}

  /// True if all passed.
  bool run(unsigned threads) {
    const std::size_t workers = std::clamp<std::size_t>(results_.size(), 1, threads);
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < workers; ++i) {
      others.push_back(std::async([this, each = threads / workers] { work(each); }));
    }
    work(threads / workers);
    for (std::future<void>& other : others) other.get();
    const std::unique_lock hidden = status_.hide();
    return tally_.finish();
  }

 private:
  void work(unsigned threads) {
    for (std::size_t i = next_++; i < results_.size(); i = next_++) {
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
  }

  void print_up_to_first_unfinished(std::size_t finished) {
    const std::unique_lock hidden = status_.hide();
    is_done_[finished] = true;
    ++done_;
    for (; printed_ < results_.size() && is_done_[printed_]; ++printed_) {
      tally_.add(results_[printed_].trace, results_[printed_].result);
    }
  }

  std::vector<TimedResult>& results_;
  const TraceTest& test_;
  std::atomic<std::size_t> next_ = 0;
  // The status line's lock guards these.
  std::vector<bool> is_done_;
  std::size_t done_ = 0;
  std::size_t printed_ = 0;
  TestTally tally_{std::cout};
  StatusLine status_{[this] { return fmt::format("{} of {} traces", done_, results_.size()); }};
};

}  // namespace

ExitStatus test_command(const TestRequest& request, unsigned threads, const TraceTest& test) {
  std::vector<TimedResult> results = traces_to_test(request);
  std::optional<OutputFile> junit;
  if (!request.junit_file.empty()) junit.emplace(request.junit_file);
  const bool passed = TestRun(results, test).run(threads);
  if (junit) {
    junit->stream() << to_junit(results);
    junit->commit();
  }
  return passed ? kClean : kFailed;
}

ExitStatus test_command(const TestRequest& request, const RunOptions& options) {
  // A wrong rule is bad usage, not a failure of every trace.
  const Policy validated(options.allow, options.deny);
  const unsigned cores = std::max(1U, std::thread::hardware_concurrency());
  return test_command(request, options.threads != 0 ? options.threads : cores,
                      [&](const std::filesystem::path& trace, unsigned threads) {
                        RunOptions own = options;
                        own.threads = threads;
                        return test_trace(trace, own);
                      });
}

}  // namespace gpusim::cli
