#pragma once

#include <string>

#include "gpusim/profile.h"

namespace gpusim {

/// A table of the worst lines, and then the lanes behind the worst bank conflicts.
std::string describe_profile(const Profile& profile);

}  // namespace gpusim
