#pragma once

#include "gpusim/profile.h"
#include "gpusim/trace.h"
#include "sim/formats/report/html/listings.h"

namespace gpusim::html {

/// The counts beside each file's lines. Sources are looked for near the modules of `trace`.
Markup profile_listings(const Profile& profile, const Trace& trace, Listings& listings);

/// The banks of each line's worst access, beside its source.
Markup bank_conflicts(const Profile& profile, Listings& listings);

}  // namespace gpusim::html
