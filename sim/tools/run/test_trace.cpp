// Holding traces to their expectations.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpusim/run.h"
#include "sim/formats/report/text.h"
#include "sim/formats/trace/spellings.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

bool has_expected_findings(const Trace& trace, const Report& report) {
  const std::vector<FindingKind>& kinds = trace.expected_findings;
  if (kinds.empty()) return !report.has_errors();
  return std::any_of(report.findings.begin(), report.findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::kError &&
           std::find(kinds.begin(), kinds.end(), finding.kind) != kinds.end();
  });
}

std::string explain(const Trace& trace, const Report& report) {
  if (trace.expected_findings.empty() || has_expected_findings(trace, report)) {
    return to_text(report);
  }
  std::vector<std::string_view> names;
  for (const FindingKind kind : trace.expected_findings) names.push_back(to_string(kind));
  return fmt::format("expected an error of kind {}, but found none\n{}", fmt::join(names, " or "),
                     to_text(report));
}

}  // namespace

bool meets_expectations(const Trace& trace, const Report& report) {
  return report.mismatches.empty() && has_expected_findings(trace, report);
}

TestResult test_trace(const fs::path& file, const RunOptions& options) {
  try {
    const Trace trace = read_trace(file);
    const Report report = run(trace, options);
    if (meets_expectations(trace, report)) return {true, "", report.partial()};
    return {false, explain(trace, report), report.partial()};
  } catch (const Error& error) {
    return {false, describe_error(error)};
  }
}

std::vector<fs::path> find_traces(const fs::path& path) {
  std::vector<fs::path> traces;
  try {
    if (fs::is_regular_file(path)) return {path};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (folded(entry.path().extension().string()) == ".toml" && !entry.is_directory())
        traces.push_back(entry);
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(path.string(), 0, "cannot look for traces: " + error.code().message());
  }
  if (traces.empty()) throw InputError(path.string(), 0, "there is no .toml file in this folder");
  std::sort(traces.begin(), traces.end());
  return traces;
}

}  // namespace gpusim
