#pragma once

#include <string>

#include "gpusim/profile.h"

namespace gpusim {

/// "lanes 0, 16 in bank 0; lanes 1, 17 in bank 2", cut short if there are many.
std::string describe_collisions(const std::vector<BankCollision>& collisions);
/// Its wavefronts and their ideal number, as a heading.
std::string summarize_conflict(const ConflictingAccess& access);

/// A table of the worst lines, and then the lanes behind the worst bank conflicts.
std::string describe_profile(const Profile& profile);

}  // namespace gpusim
