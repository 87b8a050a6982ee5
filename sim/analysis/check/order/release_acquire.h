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
  KnowledgeByScope by_scope;

  bool empty() const { return by_scope == KnowledgeByScope{}; }
  /// See Releases::add() for `alone`.
  void add_to(Releases& releases, const Home& from, Knowledge* alone = nullptr) const;
};

Publication strong_write(WarpOrder& warp, LaneMask lanes, Ordering ordering);
/// `steers` says that what the thread does next depends on the value.
void strong_read(WarpOrder& warp, LaneMask lanes, Ordering ordering, const Releases& releases,
                 bool steers = false);
/// The two kinds of strong_read(), given what is visible of the releases.
void acquiring_read(WarpOrder& warp, LaneMask lanes, Scope scope, const Knowledge& visible);
void relaxed_read(WarpOrder& warp, LaneMask lanes, Scope scope, const KnowledgeByScope& visible,
                  bool steers);
void thread_fence(WarpOrder& warp, LaneMask lanes, Ordering ordering);
/// Adds to `planes` everything that `lanes` know to be over, but for some ranges of actors.
void proxy_fence(WarpOrder& warp, LaneMask lanes, std::initializer_list<Plane> planes,
                 std::initializer_list<std::pair<Actor, Actor>> left_out = {});

}  // namespace gpusim::check
