#include "sim/analysis/check/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/machine/generated.h"

namespace gpusim::check {

std::pair<Finding&, Findings::Tally&> Findings::count(std::string_view problem,
                                                      const Kernel& kernel, const Op& op,
                                                      const Op& other) {
  const auto line_of = [&](const Op& one) {
    const Origin& origin = kernel.origin_of(one);
    return origin.source_line != 0 ? Line{origin.source_file, origin.source_line, origin.author}
                                   : Line{"", origin.line, origin.author};
  };
  if (is_generated(kernel, op) || is_generated(kernel, other)) {
    return {unreported_, unreported_tally_};
  }
  const Line first = line_of(op);
  const Line second = line_of(other);
  const auto entry =
      tallies_.try_emplace({problem, &kernel, std::min(first, second), std::max(first, second)},
                           Tally{findings_.size()});
  Tally& tally = entry.first->second;
  if (entry.second) findings_.push_back({.count = 0});
  ++findings_[tally.index].count;
  return {findings_[tally.index], tally};
}

void Findings::absorb(const Findings& other, std::size_t& position,
                      const std::optional<Site>& last_site) {
  for (const auto& [key, theirs] : other.tallies_) {
    Finding finding = other.findings_[theirs.index];
    if (last_site) finding.sites.push_back(*last_site);
    const auto found = tallies_.find(key);
    if (found == tallies_.end()) {
      for (auto& entry : tallies_) entry.second.index += entry.second.index >= position ? 1 : 0;
      findings_.insert(findings_.begin() + position, std::move(finding));
      tallies_.emplace(key, theirs).first->second.index = position++;
      continue;
    }
    Tally& mine = found->second;
    finding.count = findings_[mine.index].count += finding.count;
    if (std::tie(theirs.weight, theirs.reach) <= std::tie(mine.weight, mine.reach)) continue;
    findings_[mine.index] = std::move(finding);
    mine = {mine.index, theirs.weight, theirs.reach, theirs.open_help};
  }
}

void Findings::add_missing(const Findings& other) {
  for (const auto& [key, theirs] : other.tallies_) {
    const auto [mine, is_new] = tallies_.try_emplace(key, theirs);
    if (!is_new) continue;
    mine->second.index = findings_.size();
    findings_.push_back(other.findings_[theirs.index]);
  }
}

std::string describe_line(const Kernel& kernel, const Op& op) {
  const Origin& origin = kernel.origin_of(op);
  if (origin.source_line == 0) return fmt::format("line {}", origin.line);
  return fmt::format("{}:{}", origin.source_file.substr(origin.source_file.rfind('/') + 1),
                     origin.source_line);
}

}  // namespace gpusim::check
