#include "sim/analysis/check/order/releases.h"

namespace gpusim::check {
namespace {

template <class Entries>
auto first_of_cluster(Entries& entries, ClusterId cluster) {
  return std::partition_point(entries.begin(), entries.end(),
                              [&](const auto& entry) { return entry.cluster < cluster; });
}

}  // namespace

void Releases::add(const Home& from, Scope scope, const Knowledge& knowledge, Knowledge* alone) {
  if (!knowledge[kVisible].empty()) narrowest_ = std::min(scope, narrowest_.value_or(scope));
  const bool reaches_cluster = scope >= Scope::kCluster;
  auto entry = first_of_cluster(nearby_, from.cluster);
  const auto is_of_cluster = [&] {
    return entry != nearby_.end() && entry->cluster == from.cluster;
  };
  while (is_of_cluster() && (entry->rank != from.rank || entry->reaches_cluster != reaches_cluster))
    ++entry;
  if (is_of_cluster()) {
    entry->knowledge.add(knowledge);
  } else {
    nearby_.insert(entry, {from.cluster, from.rank, reaches_cluster, knowledge});
  }
  if (scope < Scope::kDevice) {
    is_all_device_wide_ = false;
  } else {
    add_device_wide(from.cluster, knowledge, alone);
  }
}

void Releases::add_device_wide(ClusterId from, const Knowledge& knowledge, Knowledge* alone) {
  const Knowledge::Clocks& old = device_wide_.clocks();
  const Knowledge::Clocks& added = knowledge.clocks();
  const auto repeats = [&](unsigned plane) {
    return device_wide_.repeats_at(plane) && knowledge.repeats_at(plane);
  };
  // The holder of a lock knows all that the lock carries.
  bool is_alone = alone != nullptr;
  for (unsigned plane = 0; plane < kPlanes && is_alone; ++plane) {
    is_alone = !old[plane].others || repeats(plane) ||
               plainly_includes(added[plane].others, old[plane].others);
  }
  if (is_alone && !alone->empty()) return void(device_wide_ = *alone);

  std::array<GridClockPtr, kPlanes> next;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    if (added[plane].empty()) continue;
    next[plane] = repeats(plane) ? next[plane - 1]
                                 : after_release(old[plane].others, from, added[plane].own,
                                                 added[plane].others);
  }
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    if (next[plane] && next[plane] != device_wide_[Plane(plane)].others)
      device_wide_.change(Plane(plane)).others = std::move(next[plane]);
  }
  if (is_alone) *alone = device_wide_;
}

Knowledge Releases::imported(ClusterId holder) const {
  Knowledge visible = device_wide_;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    const GridClockPtr& clock = device_wide_.clocks()[plane].others;
    if (!clock) continue;
    LocalClockPtr own =
        device_wide_.repeats_at(plane) ? visible.clocks()[plane - 1].own : clock_of(clock, holder);
    if (own) visible.change(Plane(plane)).own = std::move(own);
  }
  return visible;
}

Knowledge Releases::visible_from(const Home& home, Scope scope) const {
  Knowledge visible;
  if (scope >= Scope::kDevice) {
    visible = imported(home.cluster);
    if (is_all_device_wide_) return visible;
  }
  for (auto entry = first_of_cluster(nearby_, home.cluster);
       entry != nearby_.end() && entry->cluster == home.cluster; ++entry) {
    if (entry->rank == home.rank || (entry->reaches_cluster && scope >= Scope::kCluster))
      visible.add(entry->knowledge);
  }
  return visible;
}

KnowledgeByScope Releases::visible_by_scope(const Home& home, Scope widest) const {
  KnowledgeByScope visible;
  for (unsigned scope = 0; scope <= scope_index(widest); ++scope)
    visible[scope] = visible_from(home, static_cast<Scope>(scope));
  return visible;
}

void Releases::keep_only(const std::unordered_set<ClusterId>& resident) {
  if (nearby_.size() < prune_at_) return;
  std::erase_if(nearby_, [&](const Nearby& entry) { return !resident.contains(entry.cluster); });
  prune_at_ = 2 * nearby_.size() + 1;
}

}  // namespace gpusim::check
