// What is known of any number of clusters, as a graph of the releases that told of them.
//
// A node stands for the join of its parts, and of one cluster's LocalClock if it is a release. So
// releasing and acquiring each make at most one node, however large the grid is:
//
//     block 7 releases lock A        A = {7: [3, 1]}
//     block 9 takes A, releases it   A' = {9: [2], A}
//     block 12 takes A' and lock B   its clock = {A', B}
//
// The work is left to the questions. Most are about the last holder of a lock, who is a step or two
// away. Any other searches the nodes that can hold its cluster, which remember the answer. Once
// searches have cost as much as joining would, or the graph takes too much memory, nodes are
// *flattened*: each swaps its parts for a ClockTrie of their join.
#pragma once

#include <span>

#include "sim/analysis/check/order/clock_trie.h"

namespace gpusim::check {

/// Clusters from this number on stand for other launches. What is known of them is always flat, and
/// any host thread may own and ask a clock that knows of no others.
inline constexpr ClusterId kFirstForeignCluster = ClusterId{1} << 28;

/// The count of a node's owners. grid_clock.cpp has the rest.
struct GridClock : Counted<GridClock> {
  static void destroy(const GridClock* clock);
};
/// A null pointer is the empty clock. What a clock knows never changes.
using GridClockPtr = boost::intrusive_ptr<const GridClock>;

GridClockPtr join_distinct(const GridClockPtr& a, const GridClockPtr& b);
inline GridClockPtr join(const GridClockPtr& a, const GridClockPtr& b) {
  return !b || a == b ? a : !a ? b : join_distinct(a, b);
}
/// None of `clocks` may be null.
GridClockPtr join_all(std::span<const GridClock* const> clocks);
/// True only if `clock` knows all that `other` does. It looks no further than a few nodes.
bool plainly_includes(const GridClockPtr& clock, const GridClockPtr& other);

/// The clock of a flag after a release by a thread of `cluster`, which knows `local` of its own
/// cluster and `past` of the others. `local` must include what `past` knows of `cluster`.
GridClockPtr after_release(const GridClockPtr& flag, ClusterId cluster, const LocalClockPtr& local,
                           const GridClockPtr& past);
inline GridClockPtr with_clock(const GridClockPtr& clock, ClusterId cluster,
                               const LocalClockPtr& local) {
  return after_release(nullptr, cluster, local, clock);
}

/// Null if nothing is known of that cluster.
LocalClockPtr clock_of(const GridClockPtr& clock, ClusterId cluster);
/// The lanes for which `moment` is known. Once all of `wanted` are found, others may be left out.
LaneMask known_lanes(const GridClockPtr& clock, ClusterId cluster, Moment moment, LaneMask wanted);
void each_cluster(const GridClockPtr& clock, const ClusterVisitor& visit);

/// Frees this host thread's cache of joins, and starts its accounts of work and memory afresh.
void forget_joins();

}  // namespace gpusim::check
