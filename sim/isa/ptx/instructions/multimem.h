// What ordinary instructions do with a multicast address.
#pragma once

#include "sim/core/machine/multicast.h"

namespace gpusim::ptx {

void warn_of_plain_multicast(const Warp& warp, const Op& op, LaneMask lanes);

/// Returns the lanes that have no multicast address, and so are still to write.
template <class Body>
[[gnu::noinline]] LaneMask write_to_teams(Warp& warp, const Op& op, LaneAddresses addresses,
                                          LaneMask lanes, Request request, Body body) {
  const LaneMask multicast = multicast_lanes(warp, addresses, lanes);
  if (multicast != 0) warn_of_plain_multicast(warp, op, multicast);
  access_team(warp, op, addresses, multicast, request,
              [&](const Access& access, unsigned /*member*/) { body(access); });
  return lanes & ~multicast;
}

/// access_memory() for st and red. ptxas assembles multimem.st and multimem.red as these, so they
/// too reach every member of a team.
template <class Body>
void write_to_all(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                  const Request& request, Body&& body) {
  if (is_virtual(addresses[lowest_lane(lanes)])) [[unlikely]] {
    lanes = write_to_teams(warp, op, addresses, lanes, request, body);
    if (lanes == 0) return;
  }
  access_memory(warp, op, addresses, lanes, request, body);
}

}  // namespace gpusim::ptx
