// What all benchmarks share: running a program, and showing a figure beside its target.
#pragma once

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "tests/helpers/process.h"

namespace gpusim::test {

using Command = std::vector<std::string>;

inline ProcessResult must_succeed(const Command& command) {
  ProcessResult result = run_process(command);
  if (result.status != 0) throw std::runtime_error(command.back() + ": " + result.out + result.err);
  return result;
}

enum class Bound { kAtMost, kAtLeast };

inline void judge(benchmark::State& state, double value, const char* unit, Bound bound,
                  double target) {
  const bool met = bound == Bound::kAtMost ? value <= target : value >= target;
  state.SetLabel(fmt::format("{:6.2f} {:<10} target {} {:<4} {}", value, unit,
                             bound == Bound::kAtMost ? "<=" : ">=", target,
                             met ? "met" : "MISSED"));
}

template <class Function, class... Arguments>
void add(const std::string& name, int rounds, Function function, const Arguments&... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), function, arguments...)
      ->Iterations(rounds)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

/// Those of everyday.cpp.
void add_everyday_jobs();

}  // namespace gpusim::test
