// What a campaign has compared, by family and by form.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "hwcheck/fuzz/batch.h"

namespace gpusim::hwcheck {

/// The cases that differ in code or operands. One that skips the instruction under test is none.
std::set<std::uint64_t> distinct_cases(const Batch& batch);

class Coverage {
 public:
  Coverage(std::string arch, const std::vector<const Family*>& families);

  void add(const Batch& batch, const std::set<std::uint64_t>& cases);
  void add_mismatch(const Family& family) { ++families_.at(&family).mismatches; }
  std::uint64_t cases() const;
  std::uint64_t mismatches() const;

  /// The forms with their cases, those without and why, and the families. A campaign of `all` the
  /// families also lists the forms that none has.
  void print(std::ostream& out, bool all) const;

 private:
  struct FamilyTally {
    std::uint64_t kernels = 0;
    std::uint64_t cases = 0;
    std::uint64_t mismatches = 0;
  };
  struct FormTally {
    std::uint64_t cases = 0;
    std::set<std::string> spellings;
    std::set<std::uint64_t> first_cases;  ///< To tell repeats by, of a form with few operands.
  };

  void print_forms(std::ostream& out, bool all) const;

  std::string arch_;
  std::map<const Family*, FamilyTally> families_;
  std::map<std::string_view, FormTally> forms_;
};

}  // namespace gpusim::hwcheck
