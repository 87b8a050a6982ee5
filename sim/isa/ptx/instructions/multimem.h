// What ordinary instructions do with a multicast address.
#pragma once

#include "sim/core/machine/multicast.h"

namespace gpusim::ptx {

void warn_of_plain_multicast(const Warp& warp, const Op& op, LaneMask lanes);

/// access_memory() for st and red. ptxas assembles multimem.st and multimem.red as these, so they
/// too reach every member of a team.
template <class Body>
void write_to_all(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                  const Request& request, Body&& body) {
  if (is_virtual(addresses[lowest_lane(lanes)])) [[unlikely]] {
    const LaneMask multicast = multicast_lanes(warp, addresses, lanes);
    if (multicast != 0) warn_of_plain_multicast(warp, op, multicast);
    access_team(warp, op, addresses, multicast, request,
                [&](const Access& access, unsigned /*member*/) { body(access); });
    lanes &= ~multicast;
    if (lanes == 0) return;
  }
  access_memory(warp, op, addresses, lanes, request, body);
}

}  // namespace gpusim::ptx
