// What --allow, --deny and --all-warnings do to a report.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/report.h"

namespace gpusim {

/// The note on Report::counted, from the code of each of its findings. `option` shows them.
std::string describe_counted(const std::vector<std::string>& codes,
                             std::string_view option = "--all-warnings");

class Policy {
 public:
  /// Each is CODE, CODE:LINE or CODE:FILE:LINE. Throws InputError for anything else.
  Policy(const std::vector<std::string>& allow, const std::vector<std::string>& deny,
         bool all_warnings = false);

  /// Drops the findings that are allowed, with a note, and makes errors of those that are denied.
  /// Of the remaining warnings, those that the user cannot mend go to Report::counted.
  /// Findings that are one mistake become one.
  void apply(Report& report) const;

 private:
  enum class Verdict { kKeep, kAllow, kDeny };

  struct Rule {
    Rule(Verdict verdict, std::string_view text);
    bool matches(const Finding& finding) const;
    bool matches(const Site& site) const;

    Verdict verdict;
    std::string_view code;
    std::filesystem::path file;  ///< Empty for any.
    int line = 0;                ///< 0 for any.
  };

  Verdict verdict_on(const Finding& finding) const;

  std::vector<Rule> rules_;  ///< Of those that match, the last decides.
  bool all_warnings_;
};

}  // namespace gpusim
