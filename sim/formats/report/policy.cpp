#include "sim/formats/report/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gpusim/error.h"
#include "sim/core/base/words.h"
#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/problems.h"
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

/// "2 data-race, 1 warp-race".
std::string count_by_code(const std::vector<std::string>& codes) {
  std::map<std::string_view, int> counts;
  for (const std::string& code : codes) ++counts[code];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [code, count] : counts) parts.push_back(fmt::format("{} {}", count, code));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> codes_of(const Problems& problems) {
  std::vector<std::string> codes;
  for (const Finding& finding : problems.all()) codes.push_back(finding.code);
  return codes;
}

}  // namespace

std::string describe_counted(const std::vector<std::string>& codes, std::string_view option) {
  return fmt::format("{} in a compiler's or the toolkit's code not shown: {}; see {}",
                     counted(codes.size(), "warning"), count_by_code(codes), option);
}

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
  Problems kept;
  Problems allowed;
  Problems unmendable;
  for (Finding& finding : report.findings) {
    const Verdict verdict = verdict_on(finding);
    if (verdict == Verdict::kDeny) finding.severity = Severity::kError;
    if (verdict == Verdict::kAllow) {
      if (!require_code(finding.code).stops_the_run()) {
        allowed.add(std::move(finding));
        continue;
      }
      report.notes.push_back(
          fmt::format("'{}' stops a run, so it cannot be allowed", finding.code));
    }
    const bool is_shown =
        all_warnings_ || finding.severity == Severity::kError || user_can_mend(finding);
    (is_shown ? kept : unmendable).add(std::move(finding));
  }
  report.findings = kept.all();
  report.counted = unmendable.all();
  if (!allowed.all().empty()) {
    report.notes.push_back(fmt::format("{} allowed and not shown: {}",
                                       counted(allowed.all().size(), "finding"),
                                       count_by_code(codes_of(allowed))));
  }
  if (!report.counted.empty()) report.notes.push_back(describe_counted(codes_of(unmendable)));
}

}  // namespace gpusim
