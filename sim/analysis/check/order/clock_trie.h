// The LocalClocks of any number of clusters, in a trie on the digits of the clusters' numbers.
//
// Tries are immutable and share their parts, so joining related ones is cheap. Any host thread may
// own them. A null pointer is the empty trie.
#pragma once

#include <array>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <functional>

#include "sim/analysis/check/order/local_clock.h"

namespace gpusim::check {

struct ClockTrie;
using ClockTriePtr = boost::intrusive_ptr<const ClockTrie>;

struct ClockTrie : boost::intrusive_ref_counter<ClockTrie> {
  static constexpr unsigned kDigitBits = 3;
  static constexpr unsigned kRadix = 1 << kDigitBits;

  explicit ClockTrie(unsigned most_digits) : digits(most_digits) {}

  unsigned digits;     ///< The node holds cluster numbers of at most this many digits.
  LocalClockPtr leaf;  ///< Set only when `digits` is 0.
  std::array<ClockTriePtr, kRadix> below;
};

using ClusterVisitor = std::function<void(ClusterId, const LocalClockPtr&)>;

ClockTriePtr join(const ClockTriePtr& a, const ClockTriePtr& b);
const LocalClockPtr& leaf_of(const ClockTriePtr& trie, ClusterId cluster);
/// A trie that also knows `local` of that cluster.
ClockTriePtr with_leaf(const ClockTriePtr& trie, ClusterId cluster, const LocalClockPtr& local);
void each_leaf(const ClockTriePtr& trie, const ClusterVisitor& visit);

/// How many pairs of nodes this host thread has joined.
std::uint64_t trie_work();
/// Frees this host thread's cache of joins.
void forget_trie_joins();

}  // namespace gpusim::check
