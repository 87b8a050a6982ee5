#include "sim/analysis/check/order/flags.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

namespace gpusim::check {
namespace {

// Calls `visit(address, lanes)` for each run of lanes that have one address.
template <class Visit>
void each_address(const Access& access, Visit visit) {
  for (LaneMask rest = access.lanes; rest != 0;) {
    const std::uint64_t address = access.address(lowest_lane(rest));
    LaneMask lanes = 0;
    for (; rest != 0 && access.address(lowest_lane(rest)) == address; rest &= rest - 1)
      lanes |= lane_bit(lowest_lane(rest));
    visit(address, lanes);
  }
}

// Adds `entry`, in place of those that it `includes` for all their lanes and at their scope.
template <class Entries, class Includes>
void remember_flag(Entries& entries, typename Entries::value_type entry, Includes includes) {
  const auto is_redundant = [&](const auto& old) {
    return (old.lanes & ~entry.lanes) == 0 && old.scope <= entry.scope && includes(old);
  };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_redundant), entries.end());
  entries.push_back(std::move(entry));
}

void acquire_what_was_seen(WarpOrder& warp, Ordering ordering, const Access& access) {
  if (warp.past_flags.seen.empty()) return;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    const auto found = warp.past_flags.seen.find(address);
    if (found == warp.past_flags.seen.end()) return;
    for (const FlagMemory::Seen& seen : found->second) {
      if ((seen.lanes & lanes) == 0) continue;
      strong_read(warp, seen.lanes & lanes,
                  {ordering.semantics, std::min(ordering.scope, seen.scope)},
                  seen.sequence->releases);
    }
    auto& all = found->second;
    const auto is_done = [&](const FlagMemory::Seen& seen) {
      return (seen.lanes & ~lanes) == 0 && seen.scope <= ordering.scope;
    };
    all.erase(std::remove_if(all.begin(), all.end(), is_done), all.end());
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
    const Clock past = join(view.known[kVisible], view.known[kFlagged]);
    if (past != Clock{})
      publication.by_scope[scope_index(ordering.scope)].add(Knowledge{}.with_plane(kFlagged, past));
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
    reaches_device = publication.by_scope[scope_index(Scope::kDevice)] != Knowledge{};
    if (releases(ordering.semantics)) {
      const Knowledge& known = publication.by_scope[scope_index(ordering.scope)];
      each_address(access, [&](std::uint64_t address, LaneMask lanes) {
        remember_flag(warp.past_flags.released[address], {lanes, ordering.scope, known},
                      [](const FlagMemory::Released& /*earlier*/) { return true; });
      });
    } else {
      repeat_releases(warp, ordering.scope, access);
    }
  }
  if (use != Use::kNone) read(warp, ordering, access, use, false);
  return reaches_device;
}

// An atomic continues the release sequence that it finds, and a store ends it.
void Flags::write(const Home& writer, const Publication& publication, bool continues,
                  const Access& access, const std::unordered_set<ClusterId>& resident) {
  if (publication.empty() && (continues || flags_.empty())) return;
  boost::container::small_vector<std::pair<SequencePtr, SequencePtr>, 4> changes;
  each_address(access, [&](std::uint64_t address, LaneMask /*lanes*/) {
    if (publication.empty()) return void(flags_.erase(address));
    SequencePtr& flag = flags_[address];
    const SequencePtr old = continues ? flag : nullptr;
    auto change = std::find_if(changes.begin(), changes.end(), [&](const auto& one) {
      return one.first == old || one.second == old;
    });
    if (change == changes.end()) {
      auto next = std::make_shared<ReleaseSequence>(old ? *old : ReleaseSequence{{}, ++sequences_});
      next->releases.keep_only(resident);
      publication.add_to(next->releases, writer);
      narrowest_ = std::min(narrowest_, next->releases.narrowest().value_or(narrowest_));
      change = changes.emplace(changes.end(), old, std::move(next));
    }
    flag = change->second;
  });
}

void Flags::repeat_releases(const WarpOrder& warp, Scope scope, const Access& access) {
  if (warp.past_flags.released.empty()) return;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    const auto found = warp.past_flags.released.find(address);
    if (found == warp.past_flags.released.end()) return;
    for (const FlagMemory::Released& released : found->second) {
      if ((released.lanes & lanes) == 0) continue;
      SequencePtr& flag = flags_[address];
      auto next =
          std::make_shared<ReleaseSequence>(flag ? *flag : ReleaseSequence{{}, ++sequences_});
      next->releases.add(warp.home(), std::min(scope, released.scope), released.known);
      narrowest_ = std::min({narrowest_, scope, released.scope});
      flag = std::move(next);
    }
  });
}

void Flags::read(WarpOrder& warp, Ordering ordering, const Access& access, Use use,
                 bool only_narrower) {
  if (flags_.empty()) return;
  boost::container::small_vector<std::pair<const ReleaseSequence*, LaneMask>, 4> seen;
  each_address(access, [&](std::uint64_t address, LaneMask lanes) {
    const auto entry = flags_.find(address);
    if (entry == flags_.end()) return;
    const SequencePtr& flag = entry->second;
    const std::optional<Scope> narrowest = flag->releases.narrowest();
    if (only_narrower && narrowest.value_or(ordering.scope) >= ordering.scope) return;
    auto group = std::find_if(seen.begin(), seen.end(),
                              [&](const auto& one) { return one.first == flag.get(); });
    if (group == seen.end()) group = seen.emplace(seen.end(), flag.get(), 0);
    group->second |= lanes;
    if (acquires(ordering.semantics) || !narrowest) return;
    remember_flag(
        warp.past_flags.seen[address], {lanes, ordering.scope, flag},
        [&](const FlagMemory::Seen& earlier) { return earlier.sequence->number == flag->number; });
  });
  for (const auto& group : seen)
    strong_read(warp, group.second, ordering, group.first->releases, use == Use::kSteers);
}

}  // namespace gpusim::check
