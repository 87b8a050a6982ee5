// The simulator's checker against the naive one in ref/, on seeded random programs.
// To search further: ORDERING_FIRST=1000 ORDERING_COUNT=50000 ordering_tests
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include "ref/ordering.h"
#include "tests/analysis/ordering/generator.h"

namespace gpusim::test::ordering {
namespace {

/// In the order of Kind.
constexpr std::array kKinds{FindingKind::kRace, FindingKind::kAsyncHazard, FindingKind::kProxyFence,
                            FindingKind::kEarlyExit};

FindingKind kind_of(const Violation& violation) { return kKinds[static_cast<int>(violation.kind)]; }

struct Verdicts {
  Report fast;
  Execution execution;
  std::set<Violation> naive;
};

Verdicts judge(const Program& program, std::uint64_t schedule) {
  std::ostringstream log;
  Snippet snippet = to_snippet(program);
  snippet.options.seed = schedule;
  snippet.options.log = &log;
  snippet.options.max_steps = 200'000;
  Verdicts verdicts{run_snippet(snippet), to_execution(program, log.str())};
  verdicts.naive = find_violations(verdicts.execution);
  return verdicts;
}

bool describes(const Finding& finding, const Violation& violation) {
  const auto names = [&](int line) {
    return std::any_of(finding.sites.begin(), finding.sites.end(),
                       [&](const Site& site) { return site.line == line; });
  };
  return finding.kind == kind_of(violation) && names(violation.first_line) &&
         names(violation.second_line);
}

/// Empty if there is none.
std::string disagreement(const Verdicts& verdicts) {
  for (const Finding& finding : verdicts.fast.findings) {
    if (finding.severity == Severity::kError &&
        std::none_of(verdicts.naive.begin(), verdicts.naive.end(),
                     [&](const Violation& violation) { return describes(finding, violation); }))
      return (verdicts.naive.empty() ? "false " : "wrong pair in ") + finding.code;
  }
  if (verdicts.fast.has_errors() || verdicts.naive.empty()) return "";
  return fmt::format("missed {}", to_string(kind_of(*verdicts.naive.begin())));
}

/// Drops steps for as long as the checkers disagree in the same way.
Program shrink(Program program, std::uint64_t schedule, const std::string& complaint) {
  for (std::size_t before = 0; before != program.steps.size();) {
    before = program.steps.size();
    for (auto index = static_cast<std::ptrdiff_t>(before) - 2; index >= 0; --index) {
      Program smaller = program;
      smaller.steps.erase(smaller.steps.begin() + index);
      const Verdicts verdicts = judge(smaller, schedule);
      const std::string kinds = error_kinds(verdicts.fast);
      const bool stopped = kinds.find("deadlock") != std::string::npos ||
                           kinds.find("mbarrier") != std::string::npos;
      if (!stopped && disagreement(verdicts) == complaint) program = smaller;
    }
  }
  return program;
}

std::string explain(const Program& program, std::uint64_t schedule) {
  std::string text =
      fmt::format("{} blocks in clusters of {}\n", program.blocks, program.cluster_size);
  int line = 1;
  for (const Step& step : program.steps) text += fmt::format("{:3} {}\n", ++line, step.text);
  const Verdicts verdicts = judge(program, schedule);
  for (const Violation& violation : verdicts.naive) {
    text += fmt::format("naive: {} of lines {} and {}\n", to_string(kind_of(violation)),
                        violation.first_line, violation.second_line);
  }
  for (const Finding& finding : verdicts.fast.findings) {
    text += fmt::format("fast: {} {} of lines", to_string(finding.severity), finding.code);
    for (const Site& site : finding.sites) text += fmt::format(" {}", site.line);
    text += "\n";
  }
  return text;
}

/// Whether a clean execution has a line that it cannot do without, besides its accesses.
bool only_just_clean(const Execution& execution) {
  std::set<int> lines;
  for (const Event& event : execution) {
    if (event.acquires() || event.action == Action::kWaitGroup) lines.insert(event.line);
  }
  return std::any_of(lines.begin(), lines.end(), [&](int line) {
    Execution weaker = execution;
    std::erase_if(weaker, [&](const Event& event) { return event.line == line; });
    return !find_violations(weaker).empty();
  });
}

int setting(const char* name, int fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoi(value) : fallback;
}

TEST(Ordering, FastCheckerAgreesWithNaiveOne) {
  const int first = setting("ORDERING_FIRST", 0);
  const int count = setting("ORDERING_COUNT", 400);
  std::map<std::string, int> mix;
  for (int seed = first; seed < first + count; ++seed) {
    hwcheck::Dice dice{rc::Random(seed)};
    const Program program = random_program(dice);
    for (const std::uint64_t schedule : {0, 2 * seed + 1, 2 * seed + 2}) {
      const Verdicts verdicts = judge(program, schedule);
      if (const std::string complaint = disagreement(verdicts); !complaint.empty()) {
        ADD_FAILURE() << fmt::format("Program {} on schedule {}: {}\n", seed, schedule, complaint)
                      << explain(shrink(program, schedule, complaint), schedule);
        break;
      }
      if (schedule != 0) continue;
      ++mix[verdicts.naive.empty() ? "clean" : "broken"];
      if (verdicts.naive.empty() && only_just_clean(verdicts.execution)) ++mix["only just clean"];
      std::set<std::string> codes;
      for (const Finding& finding : verdicts.fast.findings) codes.insert(finding.code);
      for (const std::string& code : codes) ++mix[code];
    }
  }
  for (const auto& [name, programs] : mix) fmt::print("{:6} {}\n", programs, name);
  EXPECT_GT(mix["clean"], count * 35 / 100);
  EXPECT_GT(mix["broken"], count * 35 / 100);
  EXPECT_GT(mix["only just clean"], count / 4);
  for (const char* code :
       {"data-race", "warp-race", "weak-flag", "narrow-scope", "unwaited-copy", "unshared-wait",
        "early-copy", "missing-proxy-fence", "exit-during-copy", "exit-during-remote-access"})
    EXPECT_GT(mix[code], count / 200) << code;
}

}  // namespace
}  // namespace gpusim::test::ordering
