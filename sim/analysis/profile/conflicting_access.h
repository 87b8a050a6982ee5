// From one of the machine's accesses to what a profile shows of it.
#pragma once

#include <cstdint>

#include "gpusim/layout/banks.h"
#include "gpusim/profile.h"
#include "sim/core/machine/access.h"

namespace gpusim {

/// The access's lanes, with addresses counted from byte `origin` of the block's shared memory.
inline LaneAccess lanes_of(const Access& access, unsigned bytes, std::uint32_t origin = 0) {
  LaneAccess lanes{bytes, access.lanes};
  for (const unsigned lane : EachLane(access.lanes)) {
    lanes.addresses[lane] = shared_offset(access.address(lane)) - origin;
  }
  return lanes;
}

ConflictingAccess conflict_of(const Warp& warp, const Op& op, const LaneAccess& access,
                              const BankRule& rule, Wavefronts cost);

}  // namespace gpusim
