#include "sim/formats/report/junit.h"

#include <fmt/core.h>

#include <sstream>

#include "sim/formats/report/escape.h"
#include "sim/formats/report/text.h"

namespace gpusim {
namespace {

std::string failure_element(const std::string& explanation) {
  std::string text = fmt::format("<failure message=\"{}\">",
                                 markup_line(explanation.substr(0, explanation.find('\n'))));
  std::istringstream lines(explanation);
  for (std::string line; std::getline(lines, line);) text += markup_line(line) + '\n';
  return text + "</failure>";
}

}  // namespace

std::string to_junit(const std::vector<TimedResult>& results) {
  std::string cases;
  std::size_t failures = 0;
  double total = 0;
  for (const auto& [trace, result, seconds] : results) {
    cases +=
        fmt::format("<testcase classname=\"gpusim\" name=\"{}\" time=\"{:.3f}\">{}{}</testcase>\n",
                    markup_line(trace.string()), seconds,
                    result.passed ? "" : failure_element(result.explanation),
                    result.partial ? fmt::format("<system-out>{}</system-out>", kPartialNote) : "");
    failures += result.passed ? 0 : 1;
    total += seconds;
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "<testsuite name=\"gpusim\" {0}>\n{1}</testsuite>\n</testsuites>\n",
      fmt::format(R"(tests="{}" failures="{}" errors="0" time="{:.3f}")", results.size(), failures,
                  total),
      cases);
}

}  // namespace gpusim
