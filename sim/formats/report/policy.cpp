#include "sim/formats/report/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpusim/error.h"
#include "sim/core/base/words.h"
#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/report/source.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

/// Whether `name` leads to `file`, or is its last components.
bool names(const fs::path& name, const fs::path& file) {
  std::error_code ignored;
  return fs::equivalent(name, file, ignored) || name == file ||
         file.lexically_normal().string().ends_with("/" + name.lexically_normal().string());
}

std::string describe_dropped(const std::map<std::string, int>& counts) {
  std::vector<std::string> parts;
  int total = 0;
  for (const auto& [code, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, code));
    total += count;
  }
  return fmt::format("{} allowed and not shown: {}", counted(total, "finding"),
                     fmt::join(parts, ", "));
}

}  // namespace

Policy::Rule::Rule(Verdict verdict, std::string_view text) : verdict(verdict) {
  const std::size_t first = text.find(':');
  const std::size_t last = text.rfind(':');
  code = require_code(text.substr(0, first)).code;
  if (first == std::string_view::npos) return;
  line = parse_integer<int>(text.substr(last + 1)).value_or(0);
  if (first != last) file = text.substr(first + 1, last - first - 1);
  if (line < 1 || (first != last && file.empty())) {
    throw InputError(fmt::format("expected CODE, CODE:LINE or CODE:FILE:LINE, found '{}'", text));
  }
}

bool Policy::Rule::matches(const Site& site) const {
  const SourcePlace place = place_of(site);
  return place.line == line &&
         (file.empty() || names(file, place.file) || names(file, site.source_file));
}

bool Policy::Rule::matches(const Finding& finding) const {
  const auto is_here = [this](const Site& site) { return matches(site); };
  return finding.code == code &&
         (line == 0 || std::any_of(finding.sites.begin(), finding.sites.end(), is_here));
}

Policy::Policy(const std::vector<std::string>& allow, const std::vector<std::string>& deny,
               bool all_warnings)
    : all_warnings_(all_warnings) {
  for (const std::string& text : allow) rules_.emplace_back(Verdict::kAllow, text);
  for (const std::string& text : deny) rules_.emplace_back(Verdict::kDeny, text);
  // A rule with a line is an exception to those without.
  std::stable_partition(rules_.begin(), rules_.end(),
                        [](const Rule& rule) { return rule.line == 0; });
}

Policy::Verdict Policy::verdict_on(const Finding& finding) const {
  const auto rule = std::find_if(rules_.rbegin(), rules_.rend(),
                                 [&](const Rule& each) { return each.matches(finding); });
  return rule == rules_.rend() ? Verdict::kKeep : rule->verdict;
}

void Policy::apply(Report& report) const {
  std::vector<Finding> kept;
  std::map<std::string, int> dropped;
  for (Finding& finding : report.findings) {
    const Verdict verdict = verdict_on(finding);
    if (verdict == Verdict::kDeny) finding.severity = Severity::kError;
    if (verdict == Verdict::kAllow) {
      if (!require_code(finding.code).stops_the_run()) {
        ++dropped[finding.code];
        continue;
      }
      report.notes.push_back(
          fmt::format("'{}' stops a run, so it cannot be allowed", finding.code));
    }
    kept.push_back(std::move(finding));
  }
  report.findings = std::move(kept);
  if (!dropped.empty()) report.notes.push_back(describe_dropped(dropped));
}

}  // namespace gpusim
