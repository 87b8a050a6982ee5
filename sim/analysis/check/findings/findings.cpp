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
  if (entry.second) {
    findings_.push_back({.count = 0});
    tally.first_cluster = tally.described_cluster = cluster;
  }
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
    mine = {mine.index, theirs.weight, theirs.reach, theirs.open_help, theirs.barrier};
  }
}

void Findings::merge(std::span<const Findings* const> parts) {
  using Entry = std::pair<const decltype(tallies_)::value_type*, const Finding*>;
  std::vector<Entry> entries;
  for (const Findings* part : parts) {
    for (const auto& entry : part->tallies_)
      entries.emplace_back(&entry, &part->findings_[entry.second.index]);
  }
  const auto sort_by = [&](std::uint64_t Tally::*which) {
    std::ranges::sort(entries, {}, [&](const Entry& entry) {
      return std::pair(entry.first->second.*which, entry.first->second.index);
    });
  };
  sort_by(&Tally::first_cluster);
  for (const Entry& entry : entries) {
    if (tallies_.try_emplace(entry.first->first, Tally{findings_.size()}).second)
      findings_.push_back({.count = 0});
  }
  sort_by(&Tally::described_cluster);
  for (const auto& [entry, occurrence] : entries) {
    const Tally& theirs = entry->second;
    Tally& mine = tallies_.at(entry->first);
    Finding& finding = findings_[mine.index];
    const std::uint64_t count = finding.count;
    if (count == 0 || theirs.weight > mine.weight) {
      finding = *occurrence;
      mine.weight = theirs.weight;
      mine.open_help = theirs.open_help;
    }
    finding.count = count + occurrence->count;
    if (theirs.reach >= mine.reach)
      std::tie(mine.reach, mine.barrier) = std::tie(theirs.reach, theirs.barrier);
    if (!mine.open_help.empty()) finding.help = mine.open_help + std::string(mine.barrier);
  }
}

void Findings::erase(std::size_t index) {
  findings_.erase(findings_.begin() + index);
  std::erase_if(tallies_, [&](const auto& entry) { return entry.second.index == index; });
  for (auto& entry : tallies_) entry.second.index -= entry.second.index > index ? 1 : 0;
}

void Findings::add_missing(const Findings& other) {
  for (const auto& [key, theirs] : other.tallies_) {
    const auto [mine, is_new] = tallies_.try_emplace(key, theirs);
    if (!is_new) continue;
    mine->second.index = findings_.size();
    findings_.push_back(other.findings_[theirs.index]);
  }
}

}  // namespace gpusim::check
