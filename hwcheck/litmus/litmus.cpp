#include "hwcheck/litmus/litmus.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <ostream>

#include "hwcheck/litmus/launch.h"
#include "hwcheck/litmus/verdict.h"
#include "sim/core/base/splitmix.h"

namespace gpusim::hwcheck {
namespace {

struct Test {
  std::string shape;
  std::string variant;
  bool checker_forbids;
  bool axioms_forbid;
  std::function<void(litmus::Tally& tally, std::uint32_t seed)> launch;
  litmus::Tally tally;

  bool is_forbidden() const { return checker_forbids || axioms_forbid; }
  bool failed() const { return is_forbidden() && tally.weak > 0; }
};

const char* verdict_of(const Test& test) {
  if (!test.checker_forbids) return test.axioms_forbid ? "forbidden by PTX" : "allowed";
  return test.axioms_forbid ? "forbidden by checker and PTX" : "forbidden by checker";
}

constexpr const char* kRow = "{:<15} {:<48} {:>10} {:>10} {:>9}  {}{}\n";

void print_row(const Test& test, std::ostream& out) {
  out << fmt::format(kRow, test.shape, test.variant, test.tally.runs, test.tally.primed,
                     test.tally.weak, verdict_of(test), test.failed() ? ": FAILED" : "");
}

void print_summary(const std::vector<Test>& tests, std::ostream& out) {
  std::uint64_t runs = 0;
  std::size_t forbidden = 0;
  std::size_t failed = 0;
  std::size_t shown = 0;
  for (const Test& test : tests) {
    runs += test.tally.runs;
    forbidden += test.is_forbidden() ? 1 : 0;
    if (test.tally.weak > 0) ++(test.is_forbidden() ? failed : shown);
  }
  out << fmt::format(
      "\n{} runs. The weak outcome appeared in {} of the {} tests that allow it, and in {} of the "
      "{} that forbid it.\n{} passed, {} failed\n",
      runs, shown, tests.size() - forbidden, failed, forbidden, tests.size() - failed, failed);
}

}  // namespace

bool run_litmus(Gpu& gpu, const LitmusOptions& options, std::ostream& out) {
  using Clock = std::chrono::steady_clock;
  const auto has_time = [&options, start = Clock::now()] {
    return std::chrono::duration<double>(Clock::now() - start).count() < options.seconds;
  };
  std::vector<Test> tests;
  for (const litmus::Program& program : litmus::all_programs()) {
    tests.push_back({program.shape, program.variant, litmus::checker_forbids(program),
                     litmus::axioms_forbid(program), [&, program](litmus::Tally& tally, auto seed) {
                       tally.add(program,
                                 gpu.run(stressed_trace(program, options.instances, seed)));
                     }});
  }
  for (const litmus::Stage& stage : litmus::all_stages()) {
    tests.push_back({stage.shape, stage.variant,
                     litmus::checker_forbids(stage) && !stage.is_excused, false,
                     [&, stage](litmus::Tally& tally, auto seed) {
                       tally.add(stage, gpu.run(stage_trace(stage, options.instances, seed)));
                     }});
  }
  out << fmt::format("Running {} litmus tests\n\n", tests.size()) << std::flush;

  for (std::uint64_t launch = 0; launch < tests.size() || has_time(); ++launch) {
    Test& test = tests[launch % tests.size()];
    const auto seed = static_cast<std::uint32_t>(splitmix64(options.seed, launch));
    test.launch(test.tally, seed);
  }

  out << fmt::format(kRow, "shape", "variant", "runs", "primed", "weak", "the weak outcome is", "");
  for (const Test& test : tests) print_row(test, out);
  print_summary(tests, out);
  return std::none_of(tests.begin(), tests.end(), [](const Test& test) { return test.failed(); });
}

}  // namespace gpusim::hwcheck
