#include "tests/properties/property.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <sstream>

#include "gpusim/run.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::test {
namespace {

std::uint64_t roll(std::uint64_t bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, bound));
}

std::string differences(const std::string& name, const ref::Memory& got, const ref::Memory& want) {
  constexpr int kShown = 8;
  if (got == want) return "";
  std::string text;
  int count = 0;
  for (std::size_t at = 0; at < want.size() && count < kShown; ++at) {
    if (got[at] == want[at]) continue;
    text += fmt::format("{} byte {}: sim {:#04x}, ref {:#04x}\n", name, at, got[at], want[at]);
    ++count;
  }
  return text;
}

std::string differences(const char* name, const std::vector<ref::Memory>& got,
                        const std::vector<ref::Memory>& want) {
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (got[i] != want[i]) return differences(fmt::format("{} {},", name, i), got[i], want[i]);
  }
  return "";
}

}  // namespace

void for_all(int count, const std::function<void(cases::Dice&)>& property) {
  rc::detail::TestParams params{.seed = 1, .maxSuccess = count};
  if (std::getenv("RC_PARAMS") != nullptr) params = rc::detail::configuration().testParams;
  const auto with_dice = [&] {
    cases::Dice dice(roll);
    property(dice);
  };
  // The shorter overloads would announce a random seed that is not the one in use.
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkProperty(rc::detail::toProperty(with_dice), {}, params, silent, {});
  if (result.is<rc::detail::SuccessResult>()) return;
  if (rc::detail::FailureResult failure; result.match(failure))
    FAIL() << "With seed " << params.seed << ":\n" << failure.description;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  FAIL() << message.str();
}

ref::State simulate(cases::Dice& dice, const ref::State& initial, const Trace& trace) {
  const std::string text = trace.launches[0].module_text.value_or("");
  const std::size_t start = text.find("// The case starts");
  const RunOptions options{.check = !dice.one_in(3),
                           .threads = 1,
                           .seed = dice.one_in(2) ? dice.below(1000) : 0,
                           .max_steps = 1'000'000};
  RC_LOG() << trace.about << "\nOn schedule " << options.seed
           << (options.check ? ":\n" : ", unchecked:\n")
           << text.substr(start, text.find("// The case ends") - start);
  const Report report = run(trace, options);
  if (report.has_errors()) RC_FAIL(to_text(report));
  return cases::final_state(initial, report);
}

void require(bool holds, const std::string& claim) {
  if (!holds) RC_FAIL("Not true: " + claim);
}

void require_equal(const ref::State& simulated, const ref::State& reference) {
  const std::string text =
      differences("global", simulated.global, reference.global) +
      differences("shared memory of block", simulated.shared, reference.shared) +
      differences("local memory of thread", simulated.local, reference.local) +
      differences("registers of thread", simulated.registers, reference.registers);
  if (!text.empty()) RC_FAIL(text);
}

}  // namespace gpusim::test
