#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

namespace {

void publish(View& view, const Clock& clock) {
  view.known.add(Knowledge{}.with_plane(kPublished, clock));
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
    if (const Clock& published = view.known[kPublished]; published != Clock{})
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

void strong_read(WarpOrder& warp, LaneMask lanes, Ordering ordering, const Releases& releases) {
  if (acquires(ordering.semantics)) {
    return warp.acquire(lanes, releases.visible_from(warp.home(), ordering.scope));
  }
  for (unsigned scope = 0; scope <= scope_index(ordering.scope); ++scope) {
    const Knowledge visible = releases.visible_from(warp.home(), static_cast<Scope>(scope));
    if (visible == Knowledge{}) continue;
    warp.update(lanes, [&](View& view) {
      view.observed[scope].add(visible);
      if (warp.reads_relaxed_data()) publish(view, join(visible[kVisible], visible[kPublished]));
    });
  }
}

void thread_fence(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const unsigned widest = scope_index(ordering.scope);
  warp.update(lanes, [&](View& view) {
    for (unsigned scope = 0; scope <= widest && acquires(ordering.semantics); ++scope) {
      view.known.add(std::exchange(view.observed[scope], {}));
    }
    if (!releases(ordering.semantics)) return;
    std::fill_n(view.fenced.begin(), widest + 1,
                View::Fenced{warp.snapshot(view, false), warp.epoch()});
    if (warp.reads_relaxed_data() && widest == scope_index(Scope::kDevice))
      publish(view, warp.snapshot(view, true)[kVisible]);
  });
  warp.end_epoch();
}

void proxy_fence(WarpOrder& warp, LaneMask lanes, std::initializer_list<Plane> planes) {
  warp.update(lanes, [&](View& view) {
    const Clock over = warp.snapshot(view, true)[kExecuted];
    for (const Plane plane : planes)
      view.known = view.known.with_plane(plane, join(view.known[plane], over));
  });
  warp.end_epoch();
}

}  // namespace gpusim::check
