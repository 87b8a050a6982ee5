// Whole-process time and memory of `gpusim run`, each beside its target.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "gpusim/trace.h"
#include "sim/formats/trace/elements.h"
#include "tests/bench/measuring.h"
#include "tests/bench/scaled_traces.h"

namespace gpusim::test {
namespace {

constexpr int kRounds = 21;  // On a shared host, fewer may all fall into a slow spell.
constexpr const char* kSmallTrace = GPUSIM_SOURCE_DIR "/traces/examples/tile_matmul/trace.toml";

std::string trace_named(const std::string& name) {
  return GPUSIM_SOURCE_DIR "/tests/bench/traces/" + name + "/trace.toml";
}

enum class Checks { kOff, kOn };

Command simulate(const std::string& trace, const std::string& threads,
                 Checks checks = Checks::kOff) {
  Command command{built_program("gpusim"), "run", "--threads", threads, trace};
  if (checks == Checks::kOff) command.insert(command.end() - 1, "--no-check");
  return command;
}

/// The best time of each command. They take turns, so that a busy moment hits them all alike.
/// The table shows the mean time of the first.
std::vector<double> best_seconds(benchmark::State& state, const std::vector<Command>& commands) {
  std::vector<double> best(commands.size(), std::numeric_limits<double>::infinity());
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < commands.size(); ++i) {
      const double seconds = must_succeed(commands[i]).seconds;
      best[i] = std::min(best[i], seconds);
      if (i == 0) state.SetIterationTime(seconds);
    }
  }
  return best;
}

void against_native(benchmark::State& state, const std::string& name, Command job, Checks checks,
                    double target) {
  job.insert(job.begin(), built_program("gpusim-bench-native"));
  const std::vector<double> best =
      best_seconds(state, {simulate(trace_named(name), "1", checks), job});
  judge(state, best[0] / best[1], "x native", Bound::kAtMost, target);
}

void two_threads(benchmark::State& state, const std::string& name) {
  const std::string trace = trace_named(name);
  const std::vector<double> best =
      best_seconds(state, {simulate(trace, "2"), simulate(trace, "1")});
  judge(state, best[1] / best[0], "x faster", Bound::kAtLeast, 1.6);
}

void latency(benchmark::State& state) {
  const Command command{built_program("gpusim"), "run", kSmallTrace};
  judge(state, best_seconds(state, {command})[0] * 1e3, "ms", Bound::kAtMost, 30);
}

/// Beyond the buffers, or with the checks on, beyond three times the buffers.
void memory_beyond_buffers(benchmark::State& state, const std::string& name, Checks checks) {
  double bytes = 0;
  while (state.KeepRunning()) {
    const ProcessResult result = must_succeed(simulate(trace_named(name), "2", checks));
    state.SetIterationTime(result.seconds);
    bytes = static_cast<double>(result.peak_bytes);
  }
  for (const Buffer& buffer : read_trace(trace_named(name)).buffers) {
    bytes -= static_cast<double>(byte_size(buffer)) * (checks == Checks::kOn ? 3 : 1);
  }
  judge(state, bytes / 1e6, "MB", Bound::kAtMost, checks == Checks::kOn ? 200 : 100);
}

/// 64 blocks of a launch over 4 GiB.
void sampled(benchmark::State& state) {
  const Scratch folder;
  const Size size{.blocks = 1 << 23, .words = 1 << 30};
  Command command = simulate(write_scaled_trace(folder, "huge", size), "1", Checks::kOn);
  command.insert(command.end() - 1, {"--sample", "64"});
  const double seconds = best_seconds(state, {command})[0];
  state.counters["MB"] = static_cast<double>(must_succeed(command).peak_bytes) / 1e6;
  judge(state, seconds, "s", Bound::kAtMost, 2);
}

/// With the checks on. A counter tells how much more memory the larger run took.
void ten_times(benchmark::State& state, Size small, Size large) {
  const Scratch folder;
  const Command one = simulate(write_scaled_trace(folder, "small", small), "1", Checks::kOn);
  const Command ten = simulate(write_scaled_trace(folder, "large", large), "1", Checks::kOn);
  const std::vector<double> best = best_seconds(state, {ten, one});
  state.counters["more_MB"] = static_cast<double>(must_succeed(ten).peak_bytes) / 1e6 -
                              static_cast<double>(must_succeed(one).peak_bytes) / 1e6;
  judge(state, best[0] / best[1], "x the time", Bound::kAtMost, 12);
}

void add_all() {
  struct Job {
    std::string trace;
    Command native;
    double target;
    double checked_target = 6;
  };
  const std::vector<Job> jobs{{"simt_matmul", {"matmul", "512"}, 1},
                              {"triton_sm80_matmul_1024", {"matmul", "1024"}, 1},
                              {"triton_sm90_matmul_1024", {"matmul", "1024"}, 1},
                              {"triton_sm100_matmul_1024", {"matmul", "1024"}, 0.6, 1.5},
                              {"triton_gfx942_matmul_1024", {"matmul", "1024"}, 1.5},
                              {"stream_reduce", {"stream"}, 2},
                              {"tma_stream", {"stream"}, 2}};
  for (const Job& job : jobs) {
    add("speed/" + job.trace, kRounds, against_native, job.trace, job.native, Checks::kOff,
        job.target);
  }
  for (const Job& job : jobs) {
    add("checked/" + job.trace, kRounds, against_native, job.trace, job.native, Checks::kOn,
        job.checked_target);
  }
  for (const Job& job : jobs) {
    if (job.native[0] == "matmul") add("two_threads/" + job.trace, kRounds, two_threads, job.trace);
  }
  constexpr int kScaleRounds = 5;
  add("scale/blocks", kScaleRounds, ten_times, Size{.blocks = 10'000}, Size{.blocks = 100'000});
  constexpr const char* kOrdered = "atom.acq_rel.gpu.global.add.u32 %value,";
  add("scale/ordered_blocks", kScaleRounds, ten_times, Size{.blocks = 10'000, .addition = kOrdered},
      Size{.blocks = 100'000, .addition = kOrdered});
  add("scale/trips", kScaleRounds, ten_times, Size{.trips = 20'000}, Size{.trips = 200'000});
  add("scale/buffer", kScaleRounds, ten_times, Size{1'000, 16, 1'000 * 16 * 128},
      Size{10'000, 16, 10'000 * 16 * 128});
  add("scale/module", kScaleRounds, ten_times, Size{.copies = 1'000}, Size{.copies = 10'000});
  add("scale/sampled", kScaleRounds, sampled);
  add("latency/tile_matmul", kRounds, latency);
  for (const Checks checks : {Checks::kOff, Checks::kOn}) {
    const std::string group = checks == Checks::kOn ? "checked_memory/" : "memory/";
    for (const Job& job : jobs) add(group + job.trace, 1, memory_beyond_buffers, job.trace, checks);
    add(group + "huge_grid", 1, memory_beyond_buffers, "huge_grid", checks);
  }
}

}  // namespace
}  // namespace gpusim::test

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  gpusim::test::add_everyday_jobs();
  gpusim::test::add_all();
  benchmark::RunSpecifiedBenchmarks();
}
