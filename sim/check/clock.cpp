#include "sim/check/clock.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace gpusim::check {

using LocalClockPtr = std::shared_ptr<const LocalClock>;

struct GridClock {
  static constexpr unsigned kRadix = 8;

  LocalClockPtr here;  // Of the cluster whose digits, lowest first, lead to this node.
  std::array<GridClockPtr, kRadix> below;

  friend bool operator==(const GridClock&, const GridClock&) = default;
};

namespace {

// Returns one of the two whenever it can, so that equal clocks stay the same object.
LocalClockPtr join(const LocalClockPtr& a, const LocalClockPtr& b) {
  if (!b || a == b) return a;
  if (!a || b->includes(*a)) return b;
  if (a->includes(*b)) return a;
  auto both = std::make_shared<LocalClock>(*a);
  both->merge(*b);
  return both;
}

const LocalClockPtr* find(const GridClock* node, ClusterId cluster) {
  for (; node != nullptr && cluster != 0; cluster /= GridClock::kRadix) {
    node = node->below[cluster % GridClock::kRadix].get();
  }
  return node != nullptr && node->here ? &node->here : nullptr;
}

GridClockPtr with(const GridClockPtr& node, ClusterId cluster, const LocalClockPtr& clock) {
  auto copy = node ? std::make_shared<GridClock>(*node) : std::make_shared<GridClock>();
  if (cluster == 0) {
    copy->here = clock;
  } else {
    GridClockPtr& child = copy->below[cluster % GridClock::kRadix];
    child = with(child, cluster / GridClock::kRadix, clock);
  }
  return copy;
}

}  // namespace

LaneMask lanes_at_least(const LaneEpochs& epochs, Epoch epoch) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kMaxLanes; ++lane)
    lanes |= LaneMask{epochs[lane] >= epoch} << lane;
  return lanes;
}

LaneMask LocalClock::known_of_split(Actor actor, Epoch epoch) const {
  const auto split = split_.find(actor);
  return split == split_.end() ? 0 : lanes_at_least(split->second, epoch);
}

LaneEpochs LocalClock::lanes_of(Actor actor) const {
  if (const auto split = split_.find(actor); split != split_.end()) return split->second;
  LaneEpochs epochs;
  epochs.fill(actor < floor_.size() ? floor_[actor] : 0);
  return epochs;
}

void LocalClock::assign(Actor actor, const LaneEpochs& epochs) {
  Epoch least = epochs[0];
  Epoch most = epochs[0];
  for (const Epoch epoch : epochs) {
    least = std::min(least, epoch);
    most = std::max(most, epoch);
  }
  floor_[actor] = least;
  if (least == most) {
    split_.erase(actor);
  } else {
    split_[actor] = epochs;
  }
}

void LocalClock::raise(Actor actor, LaneMask lanes, Epoch epoch) {
  if (actor >= floor_.size()) floor_.resize(actor + 1);
  if (floor_[actor] >= epoch) return;
  if (lanes == kAllLanes && !split_.contains(actor)) {
    floor_[actor] = epoch;
    return;
  }
  LaneEpochs epochs = lanes_of(actor);
  for (const unsigned lane : EachLane(lanes)) epochs[lane] = std::max(epochs[lane], epoch);
  assign(actor, epochs);
}

bool LocalClock::includes(const LocalClock& other) const {
  if (other.floor_.size() > floor_.size() ||
      !std::equal(other.floor_.begin(), other.floor_.end(), floor_.begin(), std::less_equal<>())) {
    return false;
  }
  return std::all_of(other.split_.begin(), other.split_.end(), [&](const auto& split) {
    const LaneEpochs mine = lanes_of(split.first);
    return std::equal(mine.begin(), mine.end(), split.second.begin(), std::greater_equal<>());
  });
}

void LocalClock::merge(const LocalClock& other) {
  floor_.resize(std::max(floor_.size(), other.floor_.size()));
  for (Actor actor = 0; actor < other.floor_.size(); ++actor) {
    if (!split_.contains(actor) && !other.split_.contains(actor)) {
      floor_[actor] = std::max(floor_[actor], other.floor_[actor]);
      continue;
    }
    LaneEpochs epochs = lanes_of(actor);
    const LaneEpochs theirs = other.lanes_of(actor);
    for (unsigned lane = 0; lane < kMaxLanes; ++lane)
      epochs[lane] = std::max(epochs[lane], theirs[lane]);
    assign(actor, epochs);
  }
}

GridClockPtr join(const GridClockPtr& a, const GridClockPtr& b) {
  if (!b || a == b) return a;
  if (!a) return b;
  GridClock both{join(a->here, b->here)};
  for (unsigned digit = 0; digit < GridClock::kRadix; ++digit) {
    both.below[digit] = join(a->below[digit], b->below[digit]);
  }
  return both == *b ? b : both == *a ? a : std::make_shared<GridClock>(std::move(both));
}

LaneMask Clock::known_lanes(ClusterId other, Actor actor, Epoch epoch) const {
  const LocalClockPtr* clock = find(others.get(), other);
  return clock != nullptr ? (*clock)->known_lanes(actor, epoch) : 0;
}

GridClockPtr Clock::exported(ClusterId holder) const {
  return own ? with(others, holder, own) : others;
}

Clock Clock::imported(const GridClockPtr& clock, ClusterId holder) {
  const LocalClockPtr* own = find(clock.get(), holder);
  return {own != nullptr ? *own : nullptr, clock};
}

Clock join(const Clock& a, const Clock& b) {
  return {join(a.own, b.own), join(a.others, b.others)};
}

}  // namespace gpusim::check
