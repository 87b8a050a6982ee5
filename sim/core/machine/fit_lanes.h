#pragma once

#include <cstdint>

#include "sim/core/machine/access.h"

namespace gpusim {

/// Keeps those of `access.lanes` whose address is aligned as the lowest one's, has its high word,
/// and has a low word from `lowest` to `lowest + span`. Fills in their offsets and their pattern.
using FitLanes = void(const LaneAddresses& addresses, unsigned width, std::uint32_t lowest,
                      std::uint32_t span, const Request& request, Access& access);
extern FitLanes* const kFitLanes;

}  // namespace gpusim
