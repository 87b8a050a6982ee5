// Reports for people.
#include "sim/formats/report/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "sim/formats/report/escape.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/profile_text.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/report/shown.h"
#include "sim/formats/trace/elements.h"

namespace gpusim {

std::string summarize(const Report& report) {
  const std::size_t errors =
      std::count_if(report.findings.begin(), report.findings.end(),
                    [](const Finding& finding) { return finding.severity == Severity::kError; });
  const char* verdict = report.partial() ? (report.clean() ? "partial" : "failed, partial")
                                         : (report.clean() ? "ok" : "failed");
  return fmt::format("{}: {}, {}, {}; {}{}\n", verdict, counted(errors, "error"),
                     counted(report.findings.size() - errors, "warning"),
                     report.partial() ? counted(report.skipped_blocks, "block") + " skipped"
                                      : counted(report.mismatches.size(), "mismatched buffer"),
                     counted(report.stats.warp_instructions, "warp instruction"),
                     report.seed == 0 ? "" : fmt::format(" with seed {}", report.seed));
}

std::string describe_error(const Error& error) {
  const bool unsupported = dynamic_cast<const UnsupportedError*>(&error) != nullptr;
  return fmt::format("{}: {}\n", unsupported ? "unsupported" : "error", printable(error.what()));
}

std::string describe_mismatch(const Mismatch& mismatch, std::string_view got,
                              std::string_view want) {
  std::vector<std::array<std::string, 3>> rows{{"index", std::string(got), std::string(want)}};
  for (const Mismatch::Element& element : mismatch.first) {
    rows.push_back({fmt::format("[{}]", fmt::join(element.index, ", ")),
                    describe_element(mismatch.dtype, element.got),
                    describe_element(mismatch.dtype, element.want)});
  }
  std::size_t index_width = 0;
  std::size_t got_width = 0;
  for (const auto& row : rows) {
    index_width = std::max(index_width, row[0].size());
    got_width = std::max(got_width, row[1].size());
  }
  std::string text =
      fmt::format("mismatch: buffer '{}' differs in {} of {}\n", printable(mismatch.buffer),
                  mismatch.differing, counted(mismatch.elements, "element"));
  for (const auto& row : rows) {
    text += fmt::format("  {:{}}  {:{}}  {}\n", row[0], index_width, row[1], got_width, row[2]);
  }
  if (mismatch.differing > mismatch.first.size()) {
    text += fmt::format("  and {} more\n", mismatch.differing - mismatch.first.size());
  }
  return text;
}

std::string to_text(const Report& report) {
  std::string text = describe_shown(report.shown);
  for (const Finding& finding : report.findings) text += describe_finding(finding) + "\n";
  for (const Mismatch& mismatch : report.mismatches) {
    text += describe_mismatch(mismatch, "got", "expected") + "\n";
  }
  if (report.profile) text += describe_profile(*report.profile) + "\n";
  for (const std::string& note : report.notes) text += fmt::format("note: {}\n", printable(note));
  return text + summarize(report);
}

}  // namespace gpusim
