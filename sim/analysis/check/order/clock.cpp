#include "sim/analysis/check/order/clock.h"

#include <algorithm>
#include <functional>

#include "sim/core/base/simd.h"

namespace gpusim::check {

namespace {

constexpr LaneEpochs kNoEpochs{};

struct Extremes {
  Epoch least = ~Epoch{0};
  Epoch most = 0;
};

// By value, since GCC does not vectorise the references of std::max.
constexpr Epoch later(Epoch one, Epoch other) { return one > other ? one : other; }

inline Extremes lift_lanes(LaneEpochs& epochs, const LaneEpochs& to, Epoch floor) {
  Epoch* __restrict mine = epochs.data();
  const Epoch* __restrict theirs = to.data();
  Epoch least = ~Epoch{0};
  Epoch most = 0;
  for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
    const Epoch epoch = later(later(mine[lane], theirs[lane]), floor);
    mine[lane] = epoch;
    least = epoch < least ? epoch : least;
    most = later(most, epoch);
  }
  return {least, most};
}

inline bool covers(const LaneEpochs& epochs, Epoch floor, const LaneEpochs& other) {
  Epoch behind = 0;
  for (std::size_t lane = 0; lane < kMaxLanes; ++lane) {
    const Epoch epoch = later(epochs[lane], floor);
    behind |= later(epoch, other[lane]) ^ epoch;
  }
  return behind == 0;
}

inline LaneMask at_least(const LaneEpochs& epochs, Epoch epoch) {
  constexpr unsigned kHalf = kMaxLanes / 2;
  return lanes_where([&](std::size_t lane) { return epochs[lane] >= epoch; }) |
         lanes_where([&](std::size_t lane) { return epochs[kHalf + lane] >= epoch; }) << kHalf;
}

const auto kAtLeast = widest<at_least>();
const auto kLift = widest<lift_lanes>();
const auto kCovers = widest<covers>();

}  // namespace

LaneMask lanes_at_least(const LaneEpochs& epochs, Epoch epoch) { return kAtLeast(epochs, epoch); }

LaneMask LocalClock::known_of_split(Actor actor, Epoch epoch) const {
  const auto split = split_.find(actor);
  return split == split_.end() ? 0 : lanes_at_least(split->second, epoch);
}

// Raises an actor's lanes to at least `epochs`. If they then agree, the actor is no longer split.
void LocalClock::lift(Actor actor, const LaneEpochs& epochs) {
  const auto split = split_.try_emplace(actor).first;
  const Extremes extremes = kLift(split->second, epochs, floor_[actor]);
  floor_[actor] = extremes.least;
  if (extremes.least == extremes.most) split_.erase(split);
}

void LocalClock::raise(Actor actor, LaneMask lanes, Epoch epoch) {
  if (actor >= floor_.size()) floor_.resize(actor + 1);
  if (floor_[actor] >= epoch) return;
  if (lanes == kAllLanes) floor_[actor] = epoch;
  if (lanes == kAllLanes && !split_.contains(actor)) return;
  // While another lane stays at the floor, the floor stays too.
  if (const auto split = split_.find(actor); split != split_.end() && lanes != kAllLanes &&
                                             split->second[lowest_lane(~lanes)] == floor_[actor]) {
    for (const unsigned lane : EachLane(lanes))
      split->second[lane] = std::max(split->second[lane], epoch);
    return;
  }
  LaneEpochs epochs{};
  for (const unsigned lane : EachLane(lanes)) epochs[lane] = epoch;
  lift(actor, epochs);
}

bool LocalClock::includes(const LocalClock& other) const {
  if (other.floor_.size() > floor_.size() ||
      !std::equal(other.floor_.begin(), other.floor_.end(), floor_.begin(), std::less_equal<>())) {
    return false;
  }
  return std::all_of(other.split_.begin(), other.split_.end(), [&](const auto& theirs) {
    const auto mine = split_.find(theirs.first);
    return kCovers(mine != split_.end() ? mine->second : kNoEpochs, floor_[theirs.first],
                   theirs.second);
  });
}

void LocalClock::merge(const LocalClock& other) {
  floor_.resize(std::max(floor_.size(), other.floor_.size()));
  for (Actor actor = 0; actor < other.floor_.size(); ++actor) {
    if (other.floor_[actor] <= floor_[actor]) continue;
    floor_[actor] = other.floor_[actor];
    if (split_.contains(actor)) lift(actor, kNoEpochs);
  }
  for (const auto& [actor, theirs] : other.split_) {
    const auto mine = split_.find(actor);
    if (mine == split_.end() || !kCovers(mine->second, floor_[actor], theirs)) lift(actor, theirs);
  }
}

// Returns one of the two whenever it can, so that equal clocks stay the same object.
LocalClockPtr join(const LocalClockPtr& a, const LocalClockPtr& b) {
  if (!b || a == b) return a;
  if (!a || b->includes(*a)) return b;
  if (a->includes(*b)) return a;
  auto both = std::make_shared<LocalClock>(*a);
  both->merge(*b);
  return both;
}

LaneMask Clock::known_lanes(ClusterId other, Actor actor, Epoch epoch) const {
  const LocalClockPtr* clock = clock_of(others, other);
  return clock != nullptr ? (*clock)->known_lanes(actor, epoch) : 0;
}

GridClockPtr Clock::exported(ClusterId holder) const {
  return own ? with_clock(others, holder, own) : others;
}

Clock Clock::imported(const GridClockPtr& clock, ClusterId holder) {
  const LocalClockPtr* own = clock_of(clock, holder);
  return {own != nullptr ? *own : nullptr, clock};
}

Clock join(const Clock& a, const Clock& b) {
  return {join(a.own, b.own), join(a.others, b.others)};
}

}  // namespace gpusim::check
