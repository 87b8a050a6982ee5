// Clocks, against plain maps.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <vector>

#include "sim/analysis/check/order/clock.h"

namespace gpusim::test {
namespace {

using check::Actor;
using check::ClusterId;
using check::Epoch;

check::LocalClockPtr clock_at(Epoch epoch) {
  check::LocalClockPtr local;
  writable(local).raise(0, check::kAllLanes, epoch);
  return local;
}

struct ModelledLocal {
  static constexpr Actor kActors = 3;

  check::LocalClockPtr clock;
  std::array<std::array<Epoch, kMaxLanes>, kActors> epochs{};

  void raise(Actor actor, LaneMask lanes, Epoch epoch) {
    writable(clock).raise(actor, lanes, epoch);
    for (const unsigned lane : EachLane(lanes))
      epochs[actor][lane] = std::max(epochs[actor][lane], epoch);
  }
  void learn(const ModelledLocal& other) {
    check::join_into(clock, other.clock);
    for (Actor actor = 0; actor < kActors; ++actor) {
      for (unsigned lane = 0; lane < kMaxLanes; ++lane)
        epochs[actor][lane] = std::max(epochs[actor][lane], other.epochs[actor][lane]);
    }
  }
  LaneMask lanes_at(Actor actor, Epoch epoch) const {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kMaxLanes; ++lane)
      lanes |= epochs[actor][lane] >= epoch ? lane_bit(lane) : 0;
    return lanes;
  }
};

TEST(LocalClock, KnowsWhatAnEpochForEachLaneWould) {
  constexpr Epoch kLatest = 6;
  std::mt19937_64 random(1);
  std::vector<ModelledLocal> clocks(5);
  for (int step = 0; step < 3000; ++step) {
    ModelledLocal& one = clocks[random() % clocks.size()];
    if (step % 3 == 0) one = {};
    // Quarters of a warp, so that they often add up to all of it.
    LaneMask lanes = 0;
    for (unsigned quarter = 0; quarter < 4; ++quarter)
      lanes |= random() % 2 == 0 ? LaneMask{0xFFFF} << 16 * quarter : 0;
    one.raise(random() % ModelledLocal::kActors, lanes, 1 + random() % kLatest);
    if (step % 2 == 0) one.learn(clocks[random() % clocks.size()]);
    for (Actor actor = 0; actor < ModelledLocal::kActors; ++actor) {
      for (Epoch epoch = 1; epoch <= kLatest; ++epoch)
        ASSERT_EQ(one.clock->known_lanes(actor, epoch), one.lanes_at(actor, epoch));
    }
  }
}

struct Modelled {
  check::GridClockPtr clock;
  std::map<ClusterId, Epoch> epochs;

  /// A release on this flag by a thread of `cluster` that knows `past`.
  void release(ClusterId cluster, Epoch epoch, const Modelled& past) {
    epoch = std::max(epoch, past.expected(cluster));
    clock = check::after_release(clock, cluster, clock_at(epoch), past.clock);
    note(past);
    epochs[cluster] = std::max(epochs[cluster], epoch);
  }
  void learn(const Modelled& other) {
    clock = check::join(clock, other.clock);
    note(other);
  }
  void note(const Modelled& other) {
    for (const auto& [cluster, epoch] : other.epochs)
      epochs[cluster] = std::max(epochs[cluster], epoch);
  }
  Epoch expected(ClusterId cluster) const {
    return epochs.contains(cluster) ? epochs.at(cluster) : 0;
  }
  bool knows(ClusterId cluster, Epoch epoch) const {
    return check::known_lanes(clock, cluster, {0, epoch}, check::kAllLanes) != 0;
  }
  bool is_right_about(ClusterId cluster) const {
    const Epoch epoch = expected(cluster);
    return (epoch == 0 || knows(cluster, epoch)) && !knows(cluster, epoch + 1);
  }
};

Modelled join_of(const std::vector<const Modelled*>& parts) {
  Modelled all;
  std::vector<const check::GridClock*> clocks;
  for (const Modelled* part : parts) {
    if (part->clock) clocks.push_back(part->clock.get());
    all.note(*part);
  }
  all.clock = check::join_all(clocks);
  return all;
}

// With rare questions the graph grows deep, and with frequent ones it is flattened.
TEST(GridClock, KnowsWhatAPlainMapWould) {
  for (const int steps_between_questions : {1, 40, 700}) {
    std::mt19937_64 random(steps_between_questions);
    std::vector<Modelled> clocks(12);
    const auto any_clock = [&]() -> Modelled& { return clocks[random() % clocks.size()]; };
    const auto any_cluster = [&] {
      const ClusterId number = random() % 12 << random() % 3 * 9;
      return random() % 8 == 0 ? check::kFirstForeignCluster + number : number;
    };
    for (int step = 1; step <= 1400; ++step) {
      Modelled& one = any_clock();
      Modelled other;  // A copy, since it may be `one`.
      other = any_clock();
      switch (random() % 8) {
        case 0:
          one = {};
          break;
        case 1:
          one = join_of({&one, &other, &any_clock(), &any_clock()});
          break;
        case 2:
          one.release(any_cluster(), 1 + step / 8, {});
          break;
        case 3:
        case 4:
          one.learn(other);
          break;
        default:
          one.release(any_cluster(), 1 + step / 8, other);
      }
      if (step % steps_between_questions != 0) continue;
      ASSERT_TRUE(one.is_right_about(any_cluster()));
      for (const auto& entry : one.epochs) ASSERT_TRUE(one.is_right_about(entry.first));
    }
    for (const Modelled& one : clocks) {
      std::map<ClusterId, Epoch> listed;
      check::each_cluster(one.clock, [&](ClusterId cluster, const check::LocalClockPtr& local) {
        while (local->known_lanes(0, listed[cluster] + 1) != 0) ++listed[cluster];
      });
      EXPECT_EQ(listed, one.epochs);
    }
  }
  check::forget_joins();
}

// A thread that polls a flag must not gain a node with each look.
TEST(GridClock, ALaterStateOfAFlagIsItsJoinWithAnEarlierOne) {
  const check::GridClockPtr first = check::after_release(nullptr, 0, clock_at(1), nullptr);
  check::GridClockPtr last = first;
  for (ClusterId cluster = 1; cluster < 100; ++cluster)
    last = check::after_release(last, cluster, clock_at(1), nullptr);
  EXPECT_EQ(check::join(first, last), last);
  EXPECT_EQ(check::join(last, first), last);
}

TEST(GridClock, ALockThatEveryBlockHasHeldIsSearchedAndFreedWithoutRecursion) {
  const check::LocalClockPtr local = clock_at(1);
  check::GridClockPtr lock;
  for (ClusterId cluster = 0; cluster < 300'000; ++cluster)
    lock = check::after_release(lock, cluster, local, lock);
  EXPECT_EQ(check::clock_of(lock, 0), local);
  lock = nullptr;
  check::forget_joins();
}

// Two flags that each of 5,000 blocks has passed, at different times.
TEST(ClockTrie, AJoinOfLargeTriesIsNotMadeTwice) {
  check::ClockTriePtr first;
  check::ClockTriePtr second;
  for (ClusterId cluster = 0; cluster < 5000; ++cluster) {
    first = check::with_leaf(first, cluster, clock_at(1 + cluster % 2));
    second = check::with_leaf(second, cluster, clock_at(2 - cluster % 2));
  }
  const check::ClockTriePtr both = check::join(first, second);
  EXPECT_EQ(check::join(first, second), both);
  check::forget_joins();
  EXPECT_NE(check::join(first, second), both);
  check::forget_joins();
}

}  // namespace
}  // namespace gpusim::test
