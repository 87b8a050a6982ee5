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
    return origin.source_line != 0 ? Line{origin.source_file, origin.source_line}
                                   : Line{"", origin.line};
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

std::string describe_line(const Kernel& kernel, const Op& op) {
  const Origin& origin = kernel.origin_of(op);
  if (origin.source_line == 0) return fmt::format("line {}", origin.line);
  return fmt::format("{}:{}", origin.source_file.substr(origin.source_file.rfind('/') + 1),
                     origin.source_line);
}

}  // namespace gpusim::check
