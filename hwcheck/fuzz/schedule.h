// The order in which a campaign visits the forms. It depends on nothing but the families, so that
// shards can share it out without talking to each other.
#pragma once

#include <string>
#include <vector>

#include "hwcheck/fuzz/batch.h"

namespace gpusim::hwcheck {

/// Each form of the family's subjects, once.
std::vector<Assignment> assignments_of(const Family& family);

/// One round of batches. The families are interleaved, and each visits all of its forms before it
/// returns to those with many spellings.
std::vector<Assignment> plan_round(const std::vector<const Family*>& families);

/// All of them for no names. Throws InputError if a name is unknown.
std::vector<const Family*> find_families(const std::vector<Family>& known,
                                         const std::vector<std::string>& names);

}  // namespace gpusim::hwcheck
