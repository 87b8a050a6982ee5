// The jobs of everyday/ under `gpusim exec`, each against its scalar twin, and the means over them.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>

#include "tests/bench/measuring.h"

namespace gpusim::test {
namespace {

struct Job {
  const char* name;
  bool has_independent_blocks;  ///< And enough of them in a launch for two threads.
};

constexpr std::array<Job, 14> kJobs{{{"elementwise", true},
                                     {"half_precision", true},
                                     {"double_precision", true},
                                     {"stencil", true},
                                     {"shuffle_reduction", true},
                                     {"gather", true},
                                     {"scatter", true},
                                     {"histogram", false},
                                     {"sort", true},
                                     {"sparse_buffer", false},
                                     {"subwarp_scan", true},
                                     {"locks", false},
                                     {"grid_barrier", false},
                                     {"small_launches", false}}};
constexpr int kJobRounds = 5;
constexpr double kSmallLaunches = 10'000;

/// The best of each, in seconds.
struct Times {
  double native = std::numeric_limits<double>::infinity();
  double unchecked = native;
  double checked = native;
  double on_two_threads = native;  ///< With checks.
};

Times measure(const Job& job) {
  Times best;
  const auto run = [&](double& simulated, Command command) {
    command.insert(command.begin(), {built_program("gpusim"), "exec"});
    command.insert(command.end(), {"--", built_program("gpusim-bench-everyday"), job.name});
    double own = 0;
    double native = 0;
    std::istringstream(must_succeed(command).out) >> own >> native;
    simulated = std::min(simulated, own);
    best.native = std::min(best.native, native);
  };
  for (int round = 0; round < kJobRounds; ++round) {
    run(best.unchecked, {"--threads", "1", "--no-check"});
    run(best.checked, {"--threads", "1"});
    if (job.has_independent_blocks) run(best.on_two_threads, {"--threads", "2"});
  }
  return best;
}

const Times& times_of(const Job& job) {
  static std::map<std::string, Times> known;
  if (!known.contains(job.name)) known[job.name] = measure(job);
  return known[job.name];
}

/// The table's time is that with checks.
void one_job(benchmark::State& state, const Job& job) {
  const Times& times = times_of(job);
  while (state.KeepRunning()) state.SetIterationTime(times.checked);
  state.counters["unchecked_x"] = times.unchecked / times.native;
  state.counters["checked_x"] = times.checked / times.native;
  if (job.has_independent_blocks)
    state.counters["two_threads_x"] = times.checked / times.on_two_threads;
  judge(state, times.checked / times.unchecked, "x no-check", Bound::kAtMost, 8);
}

double geometric_mean(benchmark::State& state, double Times::*over, double Times::*under) {
  double logarithms = 0;
  double seconds = 0;
  int count = 0;
  for (const Job& job : kJobs) {
    if (under == &Times::on_two_threads && !job.has_independent_blocks) continue;
    logarithms += std::log(times_of(job).*over / times_of(job).*under);
    seconds += times_of(job).*over;
    ++count;
  }
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  return std::exp(logarithms / count);
}

void mean_against_native(benchmark::State& state, double Times::*simulated, double target) {
  judge(state, geometric_mean(state, simulated, &Times::native), "x native", Bound::kAtMost,
        target);
}

void mean_of_two_threads(benchmark::State& state) {
  judge(state, geometric_mean(state, &Times::checked, &Times::on_two_threads), "x faster",
        Bound::kAtLeast, 1.7);
}

void small_launch(benchmark::State& state) {
  const double seconds = times_of(kJobs.back()).checked;
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  judge(state, seconds / kSmallLaunches * 1e6, "us", Bound::kAtMost, 15);
}

}  // namespace

void add_everyday_jobs() {
  for (const Job& job : kJobs) add(std::string("everyday/") + job.name, 1, one_job, job);
  add("everyday/mean_unchecked", 1, mean_against_native, &Times::unchecked, 5.0);
  add("everyday/mean_checked", 1, mean_against_native, &Times::checked, 15.0);
  add("everyday/mean_two_threads", 1, mean_of_two_threads);
  add("latency/small_launch", 1, small_launch);
}

}  // namespace gpusim::test
