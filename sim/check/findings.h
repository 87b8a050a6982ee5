// The checks' findings: one for each code and pair of source lines, with a count.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "gpusim/finding.h"
#include "sim/machine/kernel.h"

namespace gpusim::check {

struct Rule {
  std::string_view code;
  FindingKind kind;
  Severity severity = Severity::kError;
};

class Findings {
 public:
  /// `describe(finding)` fills in the words and sites, and is called only the first time.
  template <class Describe>
  void add(const Rule& rule, const Kernel& kernel, const Op& op, const Op& other,
           Describe describe) {
    if (Finding* fresh = count(rule, kernel, op, other)) describe(*fresh);
  }

  const std::vector<Finding>& all() const { return findings_; }

 private:
  using Line = std::pair<std::string_view, int>;

  Finding* count(const Rule& rule, const Kernel& kernel, const Op& op, const Op& other);

  std::vector<Finding> findings_;
  std::map<std::tuple<std::string_view, const Kernel*, Line, Line>, std::size_t> index_;
};

/// "kernel.cu:12" where the source is known, else "line 57".
std::string describe_line(const Kernel& kernel, const Op& op);

}  // namespace gpusim::check
