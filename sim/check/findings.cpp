#include "sim/check/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpusim::check {

Finding* Findings::count(const Rule& rule, const Kernel& kernel, const Op& op, const Op& other) {
  const auto line_of = [&](const Op& one) {
    const Origin& origin = kernel.origin_of(one);
    return origin.source_line != 0 ? Line{origin.source_file, origin.source_line}
                                   : Line{"", origin.line};
  };
  const Line first = line_of(op);
  const Line second = line_of(other);
  const auto entry = index_.try_emplace(
      {rule.code, &kernel, std::min(first, second), std::max(first, second)}, findings_.size());
  if (!entry.second) {
    ++findings_[entry.first->second].count;
    return nullptr;
  }
  return &findings_.emplace_back(Finding{.kind = rule.kind,
                                         .severity = rule.severity,
                                         .kernel = kernel.name,
                                         .code = std::string(rule.code)});
}

std::string describe_line(const Kernel& kernel, const Op& op) {
  const Origin& origin = kernel.origin_of(op);
  if (origin.source_line == 0) return fmt::format("line {}", origin.line);
  return fmt::format("{}:{}", origin.source_file.substr(origin.source_file.rfind('/') + 1),
                     origin.source_line);
}

}  // namespace gpusim::check
