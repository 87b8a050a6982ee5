// Tells which findings are one mistake, although they come from several launches, instances of a
// template or specialisations of a Triton kernel.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gpusim/finding.h"

namespace gpusim {

/// Whether a change to the user's own code or data can end the finding.
bool user_can_mend(const Finding& finding);

/// The same for findings with one code at the same source lines, in whichever kernel. Without
/// source lines it is the same only within a kernel.
std::string identity_of(const Finding& finding);

/// A list with one finding for each mistake.
class Problems {
 public:
  /// Returns false if the mistake is known, and then only adds to its count.
  bool add(Finding finding);
  const std::vector<Finding>& all() const { return findings_; }

 private:
  std::string key_of(const Finding& finding);

  std::vector<Finding> findings_;
  std::map<std::string, std::size_t> index_;  // By key.
  // For findings with no source lines: the keys by identity, and how many a kernel has that look
  // alike.
  std::map<std::string, std::string> keys_;
  std::map<std::pair<std::string, std::string>, unsigned> alike_;
};

}  // namespace gpusim
