#include "sim/formats/report/problems.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <span>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

/// The sites that make the mistake. Further ones show only where it led in this run.
std::span<const Site> main_sites(const Finding& finding) {
  return std::span(finding.sites).first(std::min<std::size_t>(finding.sites.size(), 2));
}

bool has_source_lines(const Finding& finding) {
  const std::span<const Site> sites = main_sites(finding);
  return !sites.empty() &&
         std::ranges::none_of(sites, [](const Site& site) { return site.source_file.empty(); });
}

/// The part of a mangled name before its template arguments. Empty if it has none.
std::string_view template_of(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  const char* end = symbol.data() + symbol.size();
  const char* at = symbol.data() + std::min(symbol.find_first_of("123456789"), symbol.size());
  for (std::size_t length = 0; at != end && *at != 'I';) {
    const auto [name, error] = std::from_chars(at, end, length);
    if (error != std::errc{} || length > static_cast<std::size_t>(end - name)) return {};
    at = name + length;
  }
  return at == end ? std::string_view() : std::string_view(symbol.data(), at);
}

/// "st" for "@%p1 st.shared.f32 [%r2], %f3;". The rest may depend on a template's arguments.
std::string_view opcode_of(std::string_view instruction) {
  if (instruction.starts_with('@')) {
    const std::size_t next = instruction.find_first_not_of(" \t", instruction.find_first_of(" \t"));
    instruction.remove_prefix(std::min(next, instruction.size()));
  }
  return instruction.substr(0, instruction.find_first_of(". \t"));
}

}  // namespace

bool user_can_mend(const Finding& finding) {
  const std::span<const Site> sites = main_sites(finding);
  if (sites.empty() || require_code(finding.code).blames_data) return true;
  const auto any_is_by = [&](Author author) {
    return std::ranges::any_of(sites, [&](const Site& site) { return site.author == author; });
  };
  if (any_is_by(Author::kUser)) return true;
  // The user can put something after a call, or between two calls, but not inside one.
  const bool within_one_call = sites.size() == 2 && sites[0].source_file == sites[1].source_file &&
                               sites[0].source_line == sites[1].source_line;
  return any_is_by(Author::kToolkitCall) && !within_one_call;
}

std::string identity_of(const Finding& finding) {
  std::set<std::string> places;
  for (const Site& site : main_sites(finding)) {
    places.insert(site.source_file.empty()
                      ? fmt::format("{}:{}", site.module, site.line)
                      : fmt::format("{}:{}", site.source_file, site.source_line));
  }
  // One line can hold a warning of the user's and one of the compiler's.
  const bool is_foreign = finding.severity == Severity::kWarning && !user_can_mend(finding);
  return fmt::format("{} {}\n{}\n{}", finding.code, is_foreign,
                     has_source_lines(finding) ? "" : finding.kernel, fmt::join(places, "\n"));
}

// Without source lines, the nth finding of one shape in an instance of a template is taken for the
// nth in the others.
std::string Problems::key_of(const Finding& finding) {
  const std::string_view family = template_of(finding.kernel);
  if (finding.sites.empty()) return identity_of(finding) + finding.message;
  if (family.empty() || has_source_lines(finding)) return identity_of(finding);
  const auto [entry, is_new] = keys_.try_emplace(identity_of(finding));
  if (is_new) {
    std::multiset<std::string_view> opcodes;
    for (const Site& site : main_sites(finding)) opcodes.insert(opcode_of(site.instruction));
    const std::string shape = fmt::format("{} {} {} {}", finding.code, to_string(finding.severity),
                                          family, fmt::join(opcodes, " "));
    entry->second = fmt::format("{} {}", shape, alike_[{finding.kernel, shape}]++);
  }
  return entry->second;
}

bool Problems::add(Finding finding) {
  const auto [entry, is_new] = index_.try_emplace(key_of(finding), findings_.size());
  if (is_new) {
    findings_.push_back(std::move(finding));
  } else {
    findings_[entry->second].count += finding.count;
  }
  return is_new;
}

}  // namespace gpusim
