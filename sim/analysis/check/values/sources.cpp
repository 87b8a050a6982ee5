#include "sim/analysis/check/values/sources.h"

#include <fmt/format.h>

namespace gpusim::check {

const Rule& Source::rule() const {
  static constexpr Rule kUninitializedUse{"uninitialized-use", FindingKind::kUninitialized};
  static constexpr Rule kAbsentLane{"absent-lane", FindingKind::kUninitialized};
  static constexpr Rule kFailedAnswer{"failed-answer", FindingKind::kUninitialized};
  if (kind == Kind::kFailedRequest) return kFailedAnswer;
  return kind == Kind::kAbsentLane ? kAbsentLane : kUninitializedUse;
}

void Source::describe(Finding& finding, std::string_view use) const {
  Site origin = site;
  if (kind == Kind::kAbsentLane) {
    finding.message =
        fmt::format("{} depends on a shuffle from a lane that took no part in it", use);
    finding.help =
        "read only from lanes that are in the member mask and have not exited, or drop what comes "
        "from the others";
    origin.label = "these lanes read from absent ones";
  } else if (kind == Kind::kFailedRequest) {
    finding.message = fmt::format("{} depends on the block number in a failed answer", use);
    finding.help =
        "test the answer with query_cancel.is_canceled, and use its block number only "
        "if that is true";
    origin.label = "this request cancelled no cluster";
  } else {
    finding.message = fmt::format("{} depends on {}, which nothing has written yet", use, what);
    finding.help = kind == Kind::kRegister
                       ? "give the variable a value on every path that leads here"
                       : "write it first, or keep the read within the part that was written; if "
                         "another thread is to write it, order that write before the read";
    origin.label = "it was read here";
  }
  const bool is_the_use = !finding.sites.empty() && finding.sites[0].line == site.line &&
                          finding.sites[0].instruction == site.instruction &&
                          finding.sites[0].source_line == site.source_line;
  if (!is_the_use) finding.sites.push_back(std::move(origin));
}

SourceId Sources::find(Source::Kind kind, const Kernel& kernel, const Op& op) {
  const Origin& origin = kernel.origin_of(op);
  const bool has_source = origin.source_line != 0;
  const auto [entry, is_new] = ids_.try_emplace(
      {kind, kernel.name, has_source ? std::string(origin.source_file) : kernel.module,
       has_source ? origin.source_line : origin.line},
      sources_.size());
  if (is_new) sources_.push_back({kind, kernel.name});
  sources_[entry->second].is_explained = false;
  return entry->second;
}

SourceId Sources::find(const Site& call) {
  const auto [entry, is_new] = ids_.try_emplace(
      {Source::Kind::kMemory, "", call.source_file, call.source_line}, sources_.size());
  if (is_new) sources_.push_back({.site = call});
  return entry->second;
}

void Sources::explain_by_races(const Kernel& kernel, std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    if (finding.kind != FindingKind::kRace || finding.severity != Severity::kError ||
        finding.kernel != kernel.name) {
      continue;
    }
    // The two accesses come first.
    for (std::size_t i = 0; i < 2 && i < finding.sites.size(); ++i) {
      const Site& site = finding.sites[i];
      const bool has_source = site.source_line != 0;
      const auto found = ids_.find({Source::Kind::kMemory, kernel.name,
                                    has_source ? site.source_file : kernel.module,
                                    has_source ? site.source_line : site.line});
      if (found != ids_.end()) sources_[found->second].is_explained = true;
    }
  }
}

}  // namespace gpusim::check
