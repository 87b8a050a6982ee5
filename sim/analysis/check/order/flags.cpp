#include "sim/analysis/check/order/flags.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

namespace gpusim::check {
namespace {

// Calls `visit(address, lanes)` for each run of these lanes that have one address.
template <class Visit>
void each_address(const Access& access, LaneMask rest, Visit visit) {
  while (rest != 0) {
    const std::uint64_t address = access.address(lowest_lane(rest));
    LaneMask lanes = 0;
    for (; rest != 0 && access.address(lowest_lane(rest)) == address; rest &= rest - 1)
      lanes |= lane_bit(lowest_lane(rest));
    visit(address, lanes);
  }
}

template <class Visit>
void each_address(const Access& access, Visit visit) {
  each_address(access, access.lanes, visit);
}

void acquire_what_was_seen(WarpOrder& warp, Ordering ordering, const Access& access) {
  if (warp.past_flags.seen.empty()) return;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    auto* all = warp.past_flags.seen.find(address);
    if (all == nullptr) return;
    for (const FlagMemory::Seen& seen : *all) {
      if ((seen.lanes & lanes) == 0) continue;
      const Scope scope = std::min(ordering.scope, seen.scope);
      acquiring_read(warp, seen.lanes & lanes, scope, seen.visible[scope_index(scope)]);
    }
    const auto is_done = [&](const FlagMemory::Seen& seen) {
      return (seen.lanes & ~lanes) == 0 && seen.scope <= ordering.scope;
    };
    all->erase(std::remove_if(all->begin(), all->end(), is_done), all->end());
  });
}

// A lone thread's relaxed write to global memory may tell other blocks how far its block has got.
void add_progress(Publication& publication, const WarpOrder& warp, Ordering ordering,
                  const Access& access) {
  if (!warp.reads_relaxed_data() || releases(ordering.semantics) ||
      access.space != Space::kGlobal || lane_count(access.lanes) != 1) {
    return;
  }
  for (const View& view : warp.views()) {
    if ((view.lanes & access.lanes) == 0) continue;
    publication.by_scope[scope_index(ordering.scope)].add(
        kFlagged, join(view.known[kVisible], view.known[kFlagged]));
  }
}

}  // namespace

bool Flags::access(WarpOrder& warp, const Request& request, const Access& access, Use use,
                   const std::unordered_set<ClusterId>& resident, bool may_be_stale) {
  const Ordering ordering{request.ordering.semantics,
                          std::min(request.ordering.scope, Scope::kDevice)};
  const bool acquiring = use != Use::kNone && acquires(ordering.semantics);
  if (acquiring) acquire_what_was_seen(warp, ordering, access);
  bool reaches_device = false;
  // The write goes first, since the lanes of one atomic see each other's. But what it acquires at
  // a narrower scope, it must release at its own.
  if (request.kind != AccessKind::kRead) {
    if (acquiring && narrowest_ < ordering.scope) read(warp, ordering, access, use, true);
    Publication publication = strong_write(warp, access.lanes, ordering);
    add_progress(publication, warp, ordering, access);
    write(warp.home(), publication, may_be_stale || request.kind == AccessKind::kAtomic, access,
          resident);
    reaches_device = !publication.by_scope[scope_index(Scope::kDevice)].empty();
    if (releases(ordering.semantics)) {
      const Knowledge& known = publication.by_scope[scope_index(ordering.scope)];
      each_address(access, [&](std::uint64_t address, LaneMask lanes) {
        warp.past_flags.released.add(address, {lanes, ordering.scope, known});
      });
    } else {
      repeat_releases(warp, ordering.scope, access);
    }
  }
  if (use != Use::kNone) read(warp, ordering, access, use, false);
  return reaches_device;
}

SequencePtr* Flags::find(std::uint64_t address, bool makes) {
  const std::uint64_t line = line_of(address);
  if (latest_line_.second == nullptr || latest_line_.first != line) {
    auto found = lines_.find(line);
    if (found == lines_.end() && !makes) return nullptr;
    if (found == lines_.end()) found = lines_.emplace(line, std::make_unique<Line>()).first;
    latest_line_ = {line, found->second.get()};
  }
  return &(*latest_line_.second)[place_in_line(address)];
}

Releases& Flags::releases_of(SequencePtr& flag) {
  ReleaseSequence& sequence = writable(flag);
  if (sequence.number == 0) sequence.number = ++sequences_;
  return sequence.releases;
}

// An atomic continues the release sequence that it finds, and a store ends it.
void Flags::write(const Home& writer, const Publication& publication, bool continues,
                  const Access& access, const std::unordered_set<ClusterId>& resident) {
  if (publication.empty()) {
    if (continues || lines_.empty()) return;
    return each_address(access, [&](std::uint64_t address, LaneMask /*lanes*/) {
      if (SequencePtr* flag = find(address, false)) *flag = nullptr;
    });
  }
  // Addresses that have shared a sequence go on to share the next.
  boost::container::small_vector<std::pair<SequencePtr, SequencePtr>, 8> changes;
  Knowledge alone;
  const auto publish = [&](SequencePtr& flag) {
    Releases& releases = releases_of(flag);
    releases.keep_only(resident);
    publication.add_to(releases, writer, &alone);
    narrowest_ = std::min(narrowest_, releases.narrowest().value_or(narrowest_));
  };
  each_address(access, [&](std::uint64_t address, LaneMask /*lanes*/) {
    SequencePtr& flag = *find(address, true);
    if (!continues) flag = nullptr;
    if (flag && flag->is_unique()) return publish(flag);
    const auto change = std::find_if(changes.rbegin(), changes.rend(), [&](const auto& one) {
      return one.first == flag || one.second == flag;
    });
    if (change != changes.rend()) return void(flag = change->second);
    SequencePtr old = flag;
    publish(flag);
    changes.emplace_back(std::move(old), flag);
  });
}

void Flags::repeat_releases(WarpOrder& warp, Scope scope, const Access& access) {
  if (warp.past_flags.released.empty()) return;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    const auto* all = warp.past_flags.released.find(address);
    if (all == nullptr) return;
    for (const FlagMemory::Released& released : *all) {
      if ((released.lanes & lanes) == 0) continue;
      releases_of(*find(address, true))
          .add(warp.home(), std::min(scope, released.scope), released.known);
      narrowest_ = std::min({narrowest_, scope, released.scope});
    }
  });
}

void Flags::read(WarpOrder& warp, Ordering ordering, const Access& access, Use use,
                 bool only_narrower) {
  if (lines_.empty()) return;
  struct Group {
    const ReleaseSequence* sequence;
    LaneMask lanes;
  };
  boost::container::small_vector<Group, kMaxLanes> groups;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    const SequencePtr* flag = find(address, false);
    if (flag == nullptr || !*flag) return;
    const ReleaseSequence* sequence = flag->get();
    if (only_narrower && sequence->releases.narrowest().value_or(ordering.scope) >= ordering.scope)
      return;
    const auto group = std::find_if(groups.rbegin(), groups.rend(),
                                    [&](const Group& one) { return one.sequence == sequence; });
    if (group == groups.rend()) return groups.push_back({sequence, lanes});
    group->lanes |= lanes;
  });
  for (const Group& group : groups) {
    const Releases& releases = group.sequence->releases;
    if (acquires(ordering.semantics)) {
      strong_read(warp, group.lanes, ordering, releases);
      continue;
    }
    const KnowledgeByScope visible = releases.visible_by_scope(warp.home(), ordering.scope);
    relaxed_read(warp, group.lanes, ordering.scope, visible, use == Use::kSteers);
    if (!releases.narrowest()) continue;
    each_address(access, group.lanes, [&](std::uint64_t address, LaneMask lanes) {
      warp.past_flags.seen.add(address, {lanes, ordering.scope, group.sequence->number, visible});
    });
  }
}

}  // namespace gpusim::check
