#include "sim/analysis/profile/line_totals.h"

#include <algorithm>

namespace gpusim {
namespace {

/// Waste comes first, and sheer traffic breaks ties.
std::pair<std::uint64_t, std::uint64_t> badness(const LineProfile& line) {
  const std::uint64_t traffic = line.wavefronts + line.sectors;
  return {traffic - line.ideal_wavefronts - line.needed_sectors, traffic};
}

}  // namespace

LineProfile& LineTotals::line_of(const Kernel& kernel, Pc pc) {
  const Origin& origin = kernel.origins[pc];
  const bool has_source = !origin.source_file.empty();
  const LineProfile fresh{has_source ? std::string(origin.source_file) : kernel.module,
                          has_source ? origin.source_line : origin.line};
  return lines_.try_emplace({fresh.file, fresh.line}, fresh).first->second;
}

Profile LineTotals::worst_first() && {
  Profile profile;
  profile.reserve(lines_.size());
  for (auto& [place, line] : lines_) profile.push_back(std::move(line));
  std::stable_sort(profile.begin(), profile.end(),
                   [](const LineProfile& left, const LineProfile& right) {
                     return badness(left) > badness(right);
                   });
  return profile;
}

}  // namespace gpusim
