#include "sim/analysis/check/order/knowledge.h"

namespace gpusim::check {

void Knowledge::add_distinct(const Knowledge& other, Planes planes) {
  const Clocks& mine = clocks();
  const Clocks& theirs = other.clocks();
  Clocks both;
  Planes joined = 0;
  Planes grown = 0;
  bool is_theirs = true;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    if (mine[plane] == theirs[plane]) continue;
    if (theirs[plane].empty() || !has_lane(planes, plane)) {
      is_theirs = false;
      continue;
    }
    const bool repeats = has_lane(joined << 1, plane) && mine[plane] == mine[plane - 1] &&
                         theirs[plane] == theirs[plane - 1];
    both[plane] = repeats ? both[plane - 1] : join(mine[plane], theirs[plane]);
    joined |= 1U << plane;
    is_theirs &= both[plane] == theirs[plane];
    if (both[plane] != mine[plane]) grown |= 1U << plane;
  }
  if (is_theirs) return void(stored_ = other.stored_);
  for (const unsigned plane : EachLane(grown)) change(Plane(plane)) = std::move(both[plane]);
}

void Knowledge::add(Plane plane, const Clock& clock) {
  Clock both = join(clock, (*this)[plane]);
  if (both != (*this)[plane]) change(plane) = std::move(both);
}

Knowledge Knowledge::join_all(const Parts& parts) {
  Knowledge all;
  if (parts.size() <= 2) {
    for (const Part& part : parts) all.add(*part.knowledge, part.planes);
    return all;
  }
  Planes used = 0;
  Planes differing = 0;  // From the plane before, in any part.
  for (const Part& part : parts) {
    const Clock* before = kNothing.data();
    for (unsigned plane = 0; plane < kPlanes; ++plane) {
      const Clock& clock =
          (has_lane(part.planes, plane) ? part.knowledge->clocks() : kNothing)[plane];
      used |= clock.empty() ? 0 : 1U << plane;
      differing |= clock == *std::exchange(before, &clock) ? 0 : 1U << plane;
    }
  }
  boost::container::small_vector<const GridClock*, kMaxLanes> others;
  for (const unsigned plane : EachLane(used)) {
    Clock& sum = all.change(Plane(plane));
    if (!has_lane(differing, plane)) {
      sum = all.clocks()[plane - 1];
      continue;
    }
    others.clear();
    const LocalClock* latest = nullptr;
    for (const Part& part : parts) {
      if (!has_lane(part.planes, plane)) continue;
      const Clock& clock = part.knowledge->clocks()[plane];
      if (clock.own != std::exchange(latest, clock.own.get())) join_into(sum.own, clock.own);
      if (clock.others) others.push_back(clock.others.get());
    }
    sum.others = check::join_all({others.data(), others.size()});
  }
  return all;
}

}  // namespace gpusim::check
