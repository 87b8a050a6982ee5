// Where each lane's access lies, for the copies that move it later.
#pragma once

#include <span>

#include "sim/core/machine/access.h"

namespace gpusim {

/// Fills in the entries of `lanes`, all of which access `request.bytes`.
inline void find_places(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                        const Request& request, std::span<Place> places) {
  for (Access access; lanes != 0; lanes &= ~access.lanes) {
    locate(warp, op, addresses, lanes, request, access);
    for (const unsigned lane : EachLane(access.lanes)) places[lane] = access.place(lane);
  }
}

}  // namespace gpusim
