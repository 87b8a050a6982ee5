// The checks' findings: one for each problem and pair of source lines, with a count.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "gpusim/finding.h"
#include "sim/core/machine/describe.h"
#include "sim/core/machine/kernel.h"

namespace gpusim::check {

struct Rule {
  std::string_view code;
  FindingKind kind;
  Severity severity = Severity::kError;
};

/// How far apart two threads are.
enum class Reach : std::uint8_t { kWarp, kBlock, kCluster, kDevice };

/// How well an occurrence shows the mistake behind it. The first number counts most.
using Weight = std::array<int, 3>;

class Findings {
 public:
  /// What the occurrences of a conflict have shown so far.
  struct Tally {
    std::size_t index = 0;  ///< The finding's place in all().
    Weight weight{};        ///< The weight of the occurrence that the finding describes.
    Reach reach = Reach::kWarp;
    std::string open_help;     ///< If the help ends by naming a barrier, the words before that.
    std::string_view barrier;  ///< The one for `reach`.
    // For merge(): the clusters of the first occurrence, and of the one that is described.
    std::uint64_t first_cluster = 0;
    std::uint64_t described_cluster = 0;
  };

  /// `describe(finding)` fills in the words and sites, and is called only the first time.
  template <class Describe>
  void add(const Rule& rule, const Kernel& kernel, const Op& op, const Op& other,
           Describe describe) {
    Finding& finding = count(rule.code, kernel, op, other).first;
    if (finding.count > 1) return;
    finding = {.kind = rule.kind,
               .severity = rule.severity,
               .kernel = kernel.name,
               .code = std::string(rule.code)};
    describe(finding);
  }

  /// Counts an occurrence of `problem`. The first time, the finding is blank.
  std::pair<Finding&, Tally&> count(std::string_view problem, const Kernel& kernel, const Op& op,
                                    const Op& other);

  /// Adds the findings of `other`. New ones go in at `position`, which moves past them, and get
  /// `last_site` as well.
  void absorb(const Findings& other, std::size_t& position, const std::optional<Site>& last_site);

  /// Forgets the finding at `index`, so that its next occurrence counts as the first.
  void erase(std::size_t index);

  /// Adds those findings of `other` that it has nothing like.
  void add_missing(const Findings& other);

  /// Adds the findings of `parts`, as if their clusters had come here in ascending order. Each must
  /// have had its own in that order.
  void merge(std::span<const Findings* const> parts);
  /// The cluster whose occurrences come next.
  std::uint64_t cluster = 0;

  const std::vector<Finding>& all() const { return findings_; }

 private:
  /// With its author, so that a compiler's warning cannot hide the user's on the same line.
  using Line = std::tuple<std::string_view, int, Author>;

  std::vector<Finding> findings_;
  // Receives the findings that involve generated code, which are never reported. Its count starts
  // above 1, so that add() never describes it.
  Finding unreported_{.count = 2};
  Tally unreported_tally_;
  std::map<std::tuple<std::string_view, const Kernel*, Line, Line>, Tally> tallies_;
};

}  // namespace gpusim::check
