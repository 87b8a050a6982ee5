// The trie of clocks, against a plain map.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "sim/analysis/check/order/clock.h"

namespace gpusim::test {
namespace {

using check::ClusterId;
using check::Epoch;

struct Modelled {
  check::GridClockPtr clock;
  std::map<ClusterId, Epoch> epochs;

  void learn(ClusterId cluster, Epoch epoch) {
    auto local = std::make_shared<check::LocalClock>();
    local->raise(0, check::kAllLanes, epoch);
    clock = check::with_clock(clock, cluster, local);
    epochs[cluster] = epoch;
  }
  void learn(const Modelled& other) {
    clock = check::join(clock, other.clock);
    for (const auto& [cluster, epoch] : other.epochs) {
      epochs[cluster] = std::max(epochs[cluster], epoch);
    }
  }
  Epoch epoch_of(ClusterId cluster) const {
    const check::LocalClockPtr* local = check::clock_of(clock, cluster);
    Epoch epoch = 0;
    while (local != nullptr && (*local)->known_lanes(0, epoch + 1) != 0) ++epoch;
    return epoch;
  }
};

TEST(GridClock, KnowsWhatAPlainMapWould) {
  std::mt19937_64 random(1);
  std::vector<Modelled> clocks(12);
  const auto any_cluster = [&] { return random() % (ClusterId{1} << random() % 28); };
  for (int step = 0; step < 1500; ++step) {
    Modelled& one = clocks[random() % clocks.size()];
    if (step % 50 == 0) one = {};
    one.learn(any_cluster(), 1 + random() % 5);
    // Half of the joins are dropped, so that the same parts meet again.
    Modelled both = one;
    both.learn(clocks[random() % clocks.size()]);
    if (step % 2 == 0) one = both;
    for (const auto& [cluster, epoch] : both.epochs) ASSERT_EQ(both.epoch_of(cluster), epoch);
    const ClusterId other = any_cluster();
    ASSERT_EQ(both.epoch_of(other), both.epochs.contains(other) ? both.epochs[other] : 0);
  }
  check::forget_joins();
}

// Two flags that each of 5,000 blocks has passed, at different times.
TEST(GridClock, AJoinOfLargeClocksIsNotMadeTwice) {
  Modelled first;
  Modelled second;
  for (ClusterId cluster = 0; cluster < 5000; ++cluster) {
    first.learn(cluster, 1 + cluster % 2);
    second.learn(cluster, 2 - cluster % 2);
  }
  const check::GridClockPtr both = check::join(first.clock, second.clock);
  EXPECT_EQ(check::join(first.clock, second.clock), both);
  check::forget_joins();
  EXPECT_NE(check::join(first.clock, second.clock), both);
  check::forget_joins();
}

}  // namespace
}  // namespace gpusim::test
