// How a handler performs an instruction's access.
#pragma once

#include "sim/core/machine/observer.h"
#include "sim/core/machine/patterns.h"

namespace gpusim {

/// Tells the observers of an access that is about to happen. Returns the access to perform.
inline const Access& announce_before(Warp& warp, const Op& op, const Request& request,
                                     const Access& access) {
  if (request.kind != AccessKind::kRead || access.space == Space::kGlobal) {
    for (Observer* observer : warp.observers()) observer->before_access(warp, op, request, access);
  }
  return warp.weak_memory() != nullptr ? begin_weak_access(warp, op, request, access) : access;
}

inline void announce_after(Warp& warp, const Op& op, const Request& request, const Access& access) {
  for (Observer* observer : warp.observers()) observer->after_access(warp, op, request, access);
  if (warp.weak_memory() != nullptr) end_weak_access(warp, request, access);
}

/// Calls `body(access)` for each region that the lanes touch. It must make no access of its own.
/// `recalled` is what Patterns::recall() has said.
template <class Body>
void access_memory(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                   const Request& request, const Access* recalled, Body&& body) {
  const bool observed = !warp.observers().empty();
  do {
    const Access& access = recalled != nullptr
                               ? *recalled
                               : warp.patterns().study(warp, op, addresses, lanes, request);
    if (request.kind != AccessKind::kRead || request.ordering.semantics != Semantics::kWeak)
      note_access(warp, request, access);
    body(observed ? announce_before(warp, op, request, access) : access);
    if (observed) announce_after(warp, op, request, access);
    lanes &= ~access.lanes;
  } while (lanes != 0);
}

template <class Body>
void access_memory(Warp& warp, const Op& op, const LaneAddresses& addresses, LaneMask lanes,
                   const Request& request, Body&& body) {
  access_memory(warp, op, addresses, lanes, request,
                warp.patterns().recall(warp, op, addresses, lanes, request, request.space), body);
}

}  // namespace gpusim
