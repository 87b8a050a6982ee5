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
#include "tests/helpers/passes.h"

namespace gpusim::test::ordering {
namespace {

/// In the order of Kind.
constexpr std::array kKindNames{"race",         "stale-read",  "lost-write", "warp-synchronous",
                                "async-hazard", "proxy-fence", "early-exit"};

std::string name_of(const Violation& violation) {
  return kKindNames[static_cast<int>(violation.kind)];
}

/// The naive checker tells three codes apart from the rest of their kind.
std::string name_of(const Finding& finding) {
  const bool by_code = std::ranges::find(kKindNames, finding.code) != kKindNames.end();
  return by_code ? finding.code : std::string(to_string(finding.kind));
}

bool is_error(const Violation& violation) {
  return violation.certain && violation.kind != Kind::kWarpSynchronous;
}

bool has_error(const std::set<Violation>& violations) {
  return std::any_of(violations.begin(), violations.end(), is_error);
}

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
  return name_of(finding) == name_of(violation) && names(violation.first_line) &&
         names(violation.second_line);
}

/// Empty if there is none.
std::string disagreement(const Verdicts& verdicts) {
  bool warns = false;
  for (const Finding& finding : verdicts.fast.findings) {
    const bool in_step = finding.code == "warp-synchronous";
    warns |= in_step;
    if ((finding.severity == Severity::kError || in_step) &&
        std::none_of(verdicts.naive.begin(), verdicts.naive.end(),
                     [&](const Violation& violation) { return describes(finding, violation); }))
      return (verdicts.naive.empty() ? "false " : "wrong pair in ") + finding.code;
  }
  if (verdicts.fast.has_errors()) return "";
  for (const Violation& violation : verdicts.naive) {
    if (is_error(violation) || (violation.certain && !warns)) return "missed " + name_of(violation);
  }
  return "";
}

/// Drops steps for as long as the checkers disagree in the same way.
Program shrink(Program program, std::uint64_t schedule, const std::string& complaint) {
  for (std::size_t before = 0; before != program.steps.size();) {
    before = program.steps.size();
    for (auto index = static_cast<std::ptrdiff_t>(before) - 2; index >= 0; --index) {
      if (program.steps[index + 1].needs_previous) continue;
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
    text += fmt::format("naive: {}{} of lines {} and {}\n", violation.certain ? "" : "perhaps ",
                        name_of(violation), violation.first_line, violation.second_line);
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
    return has_error(find_violations(weaker));
  });
}

constexpr std::array kAsyncInstructions{"wgmma.mma_async", "cp.async.bulk.tensor", "st.async"};

/// Whether an error names a line that has `instruction`.
bool is_blamed(const char* instruction, const Program& program, const Report& report) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.severity == Severity::kError &&
           std::ranges::any_of(finding.sites, [&](const Site& site) {
             return program.steps.at(site.line - kFirstStepLine).text.find(instruction) !=
                    std::string::npos;
           });
  });
}

bool saved_by_a_dropped_load(Execution execution) {
  for (Event& event : execution) {
    if (event.action == Action::kLoad && event.use == Use::kDropped) event.use = Use::kData;
  }
  return has_error(find_violations(execution));
}

bool saved_by_a_meeting(Execution execution) {
  return std::erase_if(execution,
                       [](const Event& event) { return event.action == Action::kMeet; }) != 0 &&
         has_error(find_violations(execution));
}

bool is_blamed_for_keeping(const Verdicts& verdicts) {
  return std::ranges::any_of(verdicts.naive, [&](const Violation& violation) {
    return is_error(violation) && violation.kind == Kind::kProxyFence &&
           std::ranges::any_of(verdicts.execution, [&](const Event& event) {
             return event.use == Use::kKept && event.line == violation.first_line;
           });
  });
}

int setting(const char* name, int fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : fallback;
}

TEST(Ordering, FastCheckerAgreesWithNaiveOne) {
  const int first = setting("ORDERING_FIRST", 0);
  const int count = setting("ORDERING_COUNT", 500);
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
      SCOPED_TRACE(fmt::format("Program {}", seed));
      report_of_all_passes(to_trace(to_snippet(program)), {.max_steps = 200'000});
      const bool clean = !has_error(verdicts.naive);
      ++mix[clean ? "clean" : "broken"];
      if (clean && only_just_clean(verdicts.execution)) ++mix["only just clean"];
      if (clean && saved_by_a_dropped_load(verdicts.execution)) ++mix["clean by a dropped load"];
      std::set<std::string> codes;
      for (const Finding& finding : verdicts.fast.findings) codes.insert(finding.code);
      for (const char* instruction : kAsyncInstructions) {
        if (is_blamed(instruction, program, verdicts.fast)) codes.insert(instruction);
      }
      if (is_blamed_for_keeping(verdicts)) codes.insert("unfinished load");
      if (clean && saved_by_a_meeting(verdicts.execution)) codes.insert("clean by a meeting");
      for (const std::string& code : codes) ++mix[code];
    }
  }
  for (const auto& [name, programs] : mix) fmt::print("{:6} {}\n", programs, name);
  EXPECT_GT(mix["clean"], count * 35 / 100);
  EXPECT_GT(mix["broken"], count * 35 / 100);
  EXPECT_GT(mix["only just clean"], count / 4);
  for (const char* code :
       {"data-race", "warp-race", "weak-flag", "narrow-scope", "unwaited-copy", "unshared-wait",
        "early-copy", "missing-proxy-fence", "exit-during-copy", "exit-during-remote-access",
        "stale-read", "lost-write", "warp-synchronous", "clean by a dropped load",
        "clean by a meeting", "unfinished load"})
    EXPECT_GT(mix[code], count / 200) << code;
  for (const char* instruction : kAsyncInstructions)
    EXPECT_GT(mix[instruction], count / 200) << instruction;
}

}  // namespace
}  // namespace gpusim::test::ordering
