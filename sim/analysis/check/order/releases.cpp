#include "sim/analysis/check/order/releases.h"

#include <algorithm>

namespace gpusim::check {

void Releases::add(const Home& from, Scope scope, const Knowledge& knowledge) {
  if (knowledge[kVisible] != Clock{}) narrowest_ = std::min(scope, narrowest_.value_or(scope));
  const bool reaches_cluster = scope >= Scope::kCluster;
  const auto entry = std::find_if(nearby_.begin(), nearby_.end(), [&](const Nearby& one) {
    return one.from == from && one.reaches_cluster == reaches_cluster;
  });
  if (entry == nearby_.end()) {
    nearby_.push_back({from, reaches_cluster, knowledge});
  } else {
    entry->knowledge.add(knowledge);
  }
  if (scope < Scope::kDevice) return;
  const auto exported = [&](const Clock& clock) { return clock.exported(from.cluster); };
  device_wide_ = join_planes(device_wide_, map_planes<GridClockPtr>(knowledge.clocks(), exported));
}

Knowledge Releases::visible_from(const Home& home, Scope scope) const {
  Knowledge visible;
  if (scope >= Scope::kDevice && device_wide_ != decltype(device_wide_){}) {
    const auto imported = [&](const GridClockPtr& clock) {
      return Clock::imported(clock, home.cluster);
    };
    visible = Knowledge(map_planes<Clock>(device_wide_, imported));
  }
  for (const Nearby& entry : nearby_) {
    const Scope reach = std::min(scope, entry.reaches_cluster ? Scope::kCluster : Scope::kBlock);
    if (home.distance_to(entry.from) <= reach) visible.add(entry.knowledge);
  }
  return visible;
}

void Releases::keep_only(const std::unordered_set<ClusterId>& resident) {
  std::erase_if(nearby_,
                [&](const Nearby& entry) { return !resident.contains(entry.from.cluster); });
}

}  // namespace gpusim::check
