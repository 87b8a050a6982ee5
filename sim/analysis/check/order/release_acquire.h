// Release and acquire patterns, as the PTX memory model defines them: the operation itself, or a
// relaxed one beside a fence.
#pragma once

#include "sim/analysis/check/order/releases.h"
#include "sim/analysis/check/order/warp_order.h"

namespace gpusim::check {

constexpr bool releases(Semantics semantics) { return semantics >= Semantics::kRelease; }
constexpr bool acquires(Semantics semantics) {
  return semantics == Semantics::kAcquire || semantics >= Semantics::kAcquireRelease;
}

/// What one strong write publishes, by the scope that it reaches.
struct Publication {
  std::array<Knowledge, kScopes> by_scope;

  bool empty() const { return *this == Publication{}; }
  void add_to(Releases& releases, const Home& from) const;
  friend bool operator==(const Publication&, const Publication&) = default;
};

Publication strong_write(WarpOrder& warp, LaneMask lanes, Ordering ordering);
/// `steers` says that what the thread does next depends on the value.
void strong_read(WarpOrder& warp, LaneMask lanes, Ordering ordering, const Releases& releases,
                 bool steers = false);
void thread_fence(WarpOrder& warp, LaneMask lanes, Ordering ordering);
/// Adds to `planes` everything that `lanes` know to be over.
void proxy_fence(WarpOrder& warp, LaneMask lanes, std::initializer_list<Plane> planes);

}  // namespace gpusim::check
