#pragma once

#include <boost/json/value.hpp>

#include "gpusim/profile.h"

namespace gpusim {

boost::json::value collision_json(const BankCollision& collision);

/// docs/banks.md lists the fields, none of which may be taken away.
boost::json::array profile_json(const Profile& profile);

}  // namespace gpusim
