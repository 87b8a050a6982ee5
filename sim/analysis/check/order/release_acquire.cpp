#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

namespace {

void learn(View& view, Plane plane, const Clock& clock) {
  if (clock != Clock{}) view.known.add(Knowledge{}.with_plane(plane, clock));
}

// An acquire for the whole device empties the thread's cache, so that it reads whatever a fence has
// written back, whichever thread executed that.
void acquire_at(View& view, unsigned scope, const Knowledge& released) {
  view.known.add(released);
  if (scope == scope_index(Scope::kDevice) && released[kPublished] != released[kVisible])
    learn(view, kInPractice, released[kPublished]);
}

}  // namespace

void Publication::add_to(Releases& releases, const Home& from) const {
  for (unsigned scope = 0; scope < kScopes; ++scope) {
    if (by_scope[scope] != Knowledge{})
      releases.add(from, static_cast<Scope>(scope), by_scope[scope]);
  }
}

Publication strong_write(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const unsigned widest = scope_index(ordering.scope);
  Publication publication;
  if (releases(ordering.semantics)) {
    publication.by_scope[widest] = warp.release(lanes);
    return publication;
  }
  for (const View& view : warp.views()) {
    if ((view.lanes & lanes) == 0) continue;
    const Clock& published = view.known[kPublished];
    if (published != Clock{} && (warp.reads_relaxed_data() || lane_count(lanes) == 1))
      publication.by_scope[widest].add(Knowledge{}.with_plane(kPublished, published));
    for (unsigned scope = 0; scope <= widest; ++scope) {
      const View::Fenced& fenced = view.fenced[scope];
      if (fenced == View::Fenced{} || (scope < widest && fenced == view.fenced[scope + 1]))
        continue;
      publication.by_scope[scope].add(fenced.known.with_event(
          warp.actor(), (view.lanes & lanes) | warp.absent_lanes(), fenced.epoch));
    }
  }
  return publication;
}

void strong_read(WarpOrder& warp, LaneMask lanes, Ordering ordering, const Releases& releases,
                 bool steers) {
  if (acquires(ordering.semantics)) {
    const Knowledge visible = releases.visible_from(warp.home(), ordering.scope);
    return warp.update(lanes,
                       [&](View& view) { acquire_at(view, scope_index(ordering.scope), visible); });
  }
  for (unsigned scope = 0; scope <= scope_index(ordering.scope); ++scope) {
    const Knowledge visible = releases.visible_from(warp.home(), static_cast<Scope>(scope));
    if (visible == Knowledge{}) continue;
    warp.update(lanes, [&](View& view) {
      view.observed[scope].add(visible);
      if (!warp.reads_relaxed_data()) return;
      learn(view, kPublished, join(visible[kVisible], visible[kPublished]));
      if (steers) learn(view, kFlagged, visible[kFlagged]);
    });
  }
}

void thread_fence(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const unsigned widest = scope_index(ordering.scope);
  warp.update(lanes, [&](View& view) {
    for (unsigned scope = 0; scope <= widest && acquires(ordering.semantics); ++scope) {
      acquire_at(view, scope, std::exchange(view.observed[scope], {}));
    }
    if (!releases(ordering.semantics)) return;
    std::fill_n(view.fenced.begin(), widest + 1,
                View::Fenced{warp.snapshot(view, false), warp.epoch()});
    if (widest == scope_index(Scope::kDevice))
      learn(view, kPublished, warp.snapshot(view, true)[kVisible]);
  });
  warp.end_epoch();
}

void proxy_fence(WarpOrder& warp, LaneMask lanes, std::initializer_list<Plane> planes) {
  warp.update(lanes, [&](View& view) {
    const Knowledge known = warp.snapshot(view, true);
    const Clock over = join(known[kExecuted], known[kInPractice]);
    learn(view, kInPractice, known[kInPractice]);
    for (const Plane plane : planes)
      view.known = view.known.with_plane(plane, join(view.known[plane], over));
  });
  warp.end_epoch();
}

}  // namespace gpusim::check
