#include "sim/analysis/check/order/flags.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <utility>

namespace gpusim::check {

bool Flags::access(WarpOrder& warp, const Request& request, const Access& access, bool observes,
                   const std::unordered_set<ClusterId>& resident) {
  Publication publication;
  // The write goes first, since the lanes of one atomic see each other's.
  if (request.kind != AccessKind::kRead) {
    publication = strong_write(warp, access.lanes, request.ordering);
    write({{}, warp.home(), warp.actor(), access.lanes}, publication,
          request.kind == AccessKind::kAtomic, access, resident);
  }
  if (observes) read(warp, request.ordering, access);
  return publication.by_scope[scope_index(Scope::kDevice)] != Knowledge{};
}

// An atomic continues the release sequence that it finds. A store ends all but its own.
void Flags::write(const Flag& stamp, const Publication& publication, bool continues,
                  const Access& access, const std::unordered_set<ClusterId>& resident) {
  if (publication.empty() && (continues || flags_.empty())) return;
  boost::container::small_vector<std::pair<FlagPtr, FlagPtr>, 4> changes;
  for (const unsigned lane : EachLane(access.lanes)) {
    const auto entry = flags_.try_emplace(access.address(lane)).first;
    FlagPtr old = entry->second;
    if (std::any_of(changes.begin(), changes.end(),
                    [&](const auto& change) { return change.second == old; })) {
      continue;
    }
    const bool own = old && old->writer == stamp.writer &&
                     old->writing_warp == stamp.writing_warp && has_lane(old->writing_lanes, lane);
    if (!continues && !own) old = nullptr;
    if (!old && publication.empty()) {
      flags_.erase(entry);
      continue;
    }
    auto change = std::find_if(changes.begin(), changes.end(),
                               [&](const auto& one) { return one.first == old; });
    if (change == changes.end()) {
      auto flag = std::make_shared<Flag>(stamp);
      if (own) flag->own = old->own;
      for (unsigned scope = 0; scope < kScopes; ++scope)
        flag->own.by_scope[scope].add(publication.by_scope[scope]);
      if (old && continues) flag->releases = old->releases;
      flag->releases.keep_only(resident);
      (continues ? publication : flag->own).add_to(flag->releases, stamp.writer);
      change = changes.emplace(changes.end(), std::move(old), std::move(flag));
    }
    entry->second = change->second;
  }
}

void Flags::read(WarpOrder& warp, Ordering ordering, const Access& access) {
  if (flags_.empty()) return;
  boost::container::small_vector<std::pair<const Flag*, LaneMask>, 4> seen;
  for (const unsigned lane : EachLane(access.lanes)) {
    const auto entry = flags_.find(access.address(lane));
    if (entry == flags_.end()) continue;
    const Flag* flag = entry->second.get();
    auto group =
        std::find_if(seen.begin(), seen.end(), [&](const auto& one) { return one.first == flag; });
    if (group == seen.end()) group = seen.emplace(seen.end(), flag, 0);
    group->second |= lane_bit(lane);
  }
  for (const auto& group : seen) strong_read(warp, group.second, ordering, group.first->releases);
}

}  // namespace gpusim::check
