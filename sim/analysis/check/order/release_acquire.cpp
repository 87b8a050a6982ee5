#include "sim/analysis/check/order/release_acquire.h"

namespace gpusim::check {

namespace {

// An acquire for the whole device empties the thread's cache, so that it reads whatever a fence has
// written back, whichever thread executed that.
void acquire_at(View& view, unsigned scope, const Knowledge& released) {
  view.known.add(released);
  if (scope == scope_index(Scope::kDevice) && released[kPublished] != released[kVisible])
    view.known.add(kInPractice, released[kPublished]);
}

// What a relaxed write of the scope `widest` publishes at `scope`, through fences before it.
Knowledge published_by_fences(const WarpOrder& warp, LaneMask lanes, unsigned scope,
                              unsigned widest) {
  const bool hands_on = scope == widest && (warp.reads_relaxed_data() || lane_count(lanes) == 1);
  Knowledge::Parts parts;
  boost::container::small_vector<std::pair<Epoch, LaneMask>, 4> fences;
  for (const View& view : warp.views()) {
    if ((view.lanes & lanes) == 0) continue;
    if (hands_on && !view.known[kPublished].empty())
      parts.push_back({&view.known, plane_bit(kPublished)});
    const View::Fenced& fenced = view.fenced[scope];
    if ((fenced.epoch == 0 && fenced.known.empty()) ||
        (scope < widest && fenced == view.fenced[scope + 1])) {
      continue;
    }
    parts.push_back({&fenced.known});
    if (fences.empty() || fences.back().first != fenced.epoch) fences.emplace_back(fenced.epoch, 0);
    fences.back().second |= (view.lanes & lanes) | warp.absent_lanes();
  }
  Knowledge all = Knowledge::join_all(parts);
  for (const auto& [epoch, fenced_lanes] : fences) all.add_event(warp.actor(), fenced_lanes, epoch);
  return all;
}

}  // namespace

void Publication::add_to(Releases& releases, const Home& from, Knowledge* alone) const {
  for (unsigned scope = 0; scope < kScopes; ++scope) {
    if (!by_scope[scope].empty())
      releases.add(from, static_cast<Scope>(scope), by_scope[scope], alone);
  }
}

Publication strong_write(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const unsigned widest = scope_index(ordering.scope);
  Publication publication;
  if (releases(ordering.semantics)) {
    publication.by_scope[widest] = warp.release(lanes);
    return publication;
  }
  const auto has_something = [&](const View& view) {
    return (view.lanes & lanes) != 0 &&
           (!view.known[kPublished].empty() || view.fenced != decltype(view.fenced){});
  };
  if (std::none_of(warp.views().begin(), warp.views().end(), has_something)) return publication;
  for (unsigned scope = 0; scope <= widest; ++scope)
    publication.by_scope[scope] = published_by_fences(warp, lanes, scope, widest);
  return publication;
}

void strong_read(WarpOrder& warp, LaneMask lanes, Ordering ordering, const Releases& releases,
                 bool steers) {
  const Scope scope = ordering.scope;
  if (acquires(ordering.semantics))
    return acquiring_read(warp, lanes, scope, releases.visible_from(warp.home(), scope));
  relaxed_read(warp, lanes, scope, releases.visible_by_scope(warp.home(), scope), steers);
}

void acquiring_read(WarpOrder& warp, LaneMask lanes, Scope scope, const Knowledge& visible) {
  if (visible.empty()) return;
  warp.update(lanes, [&](View& view) { acquire_at(view, scope_index(scope), visible); });
}

void relaxed_read(WarpOrder& warp, LaneMask lanes, Scope scope, const KnowledgeByScope& visible,
                  bool steers) {
  // What a scope can see includes what the narrower ones can.
  const Knowledge& all = visible[scope_index(scope)];
  if (all.empty()) return;
  const Clock published =
      warp.reads_relaxed_data() ? join(all[kVisible], all[kPublished]) : Clock{};
  warp.update(lanes, [&](View& view) {
    for (unsigned each = 0; each < kScopes; ++each) view.observed[each].add(visible[each]);
    if (!warp.reads_relaxed_data()) return;
    view.known.add(kPublished, published);
    if (steers) view.known.add(kFlagged, all[kFlagged]);
  });
}

void thread_fence(WarpOrder& warp, LaneMask lanes, Ordering ordering) {
  const unsigned widest = scope_index(ordering.scope);
  warp.update(lanes, [&](View& view) {
    // The widest scope goes first, since it mostly leaves nothing for the others to add.
    for (unsigned scope = widest + 1; acquires(ordering.semantics) && scope-- > 0;) {
      if (!view.observed[scope].empty())
        acquire_at(view, scope, std::exchange(view.observed[scope], {}));
    }
    if (!releases(ordering.semantics)) return;
    std::fill_n(view.fenced.begin(), widest + 1,
                View::Fenced{warp.snapshot(view, false), warp.epoch()});
    if (widest != scope_index(Scope::kDevice)) return;
    Clock published = join(view.known[kVisible], view.known[kPublished]);
    warp.add_own_events(writable(published.own), view.lanes, true);
    view.known.change(kPublished) = std::move(published);
  });
  warp.end_epoch();
}

void proxy_fence(WarpOrder& warp, LaneMask lanes, std::initializer_list<Plane> planes,
                 std::initializer_list<std::pair<Actor, Actor>> left_out) {
  warp.update(lanes, [&](View& view) {
    const Knowledge known = warp.snapshot(view, true);
    Clock over = join(known[kExecuted], known[kInPractice]);
    for (const auto& [first, end] : left_out) writable(over.own).forget(first, end);
    view.known.add(kInPractice, known[kInPractice]);
    for (const Plane plane : planes) view.known.add(plane, over);
  });
  warp.end_epoch();
}

}  // namespace gpusim::check
