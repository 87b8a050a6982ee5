// Accesses to a multicast address, which names a place on each GPU of a team.
#pragma once

#include "sim/core/machine/access_memory.h"
#include "sim/core/machine/page_table.h"

namespace gpusim {

/// A team has at most this many GPUs. Request::part says which of them a read comes from.
inline constexpr unsigned kMaxTeam = 16;

/// Those of `lanes` whose addresses are multicast ones.
LaneMask multicast_lanes(const Warp& warp, const LaneAddresses& addresses, LaneMask lanes);

/// The mappings of one lane's address. Stops the run unless it is a multicast address that the
/// kernel may use in this way.
std::span<const Mapping> locate_team(const Warp& warp, const Op& op, unsigned lane,
                                     std::uint64_t address, const Request& request);

/// As access_memory(), for each member in turn: calls `body(access, member)`, from member 0 on.
template <class Body>
void access_team(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                 Request request, Body&& body) {
  while (lanes != 0) {
    const unsigned first = lowest_lane(lanes);
    const std::span<const Mapping> team = locate_team(warp, op, first, addresses[first], request);
    LaneMask together = 0;
    for (const unsigned lane : EachLane(lanes))
      together |= addresses[lane] - team[0].address < team[0].size ? lane_bit(lane) : 0;
    for (unsigned member = 0; member < team.size(); ++member) {
      if (request.kind == AccessKind::kRead) request.part = member;
      LaneAddresses in_member = addresses;
      in_member.offset += static_cast<std::int64_t>(team[member].target - team[0].address);
      access_memory(warp, op, in_member, together, request,
                    [&](const Access& access) { body(access, member); });
    }
    lanes &= ~together;
  }
}

}  // namespace gpusim
