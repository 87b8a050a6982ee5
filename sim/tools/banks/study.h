// What `gpusim banks` finds out.
#pragma once

#include "sim/analysis/profile/bank_picture.h"
#include "sim/tools/banks/repairs.h"

namespace gpusim::banks {

struct Study {
  std::string subject;         ///< The instruction, and the tile and the walk if there are any.
  unsigned element_bytes = 0;  ///< Of the tile; 0 without one.
  std::size_t accesses = 0;
  Wavefronts total;
  LaneAccess worst;  ///< The first access with the most excess passes.
  Wavefronts worst_cost;
  std::vector<BankPicture> groups;  ///< Of `worst`.
  std::vector<Repair> repairs;      ///< Looked for only if there is a conflict.
  std::vector<std::string> notes;

  bool has_conflict() const { return total.actual > total.ideal; }
};

/// Throws InputError or UnsupportedError.
Study study(Question question);

std::string to_text(const Study& study);
std::string to_json(const Study& study);

}  // namespace gpusim::banks
