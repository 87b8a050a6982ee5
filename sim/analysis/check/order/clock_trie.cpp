// High digits come first, so that clusters that finished long ago sit together in parts that no
// longer change, and whose joins can be remembered.
#include "sim/analysis/check/order/clock_trie.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

namespace gpusim::check {
namespace {

unsigned digits_in(ClusterId number) {
  return (std::bit_width(number) + ClockTrie::kDigitBits - 1) / ClockTrie::kDigitBits;
}

/// Removes the first of `digits` digits from `number`, and returns it.
unsigned take_digit(ClusterId& number, unsigned digits) {
  const unsigned shift = (digits - 1) * ClockTrie::kDigitBits;
  const auto digit = static_cast<unsigned>(number >> shift);
  number -= ClusterId{digit} << shift;
  return digit;
}

/// Joins tries, and caches the costly joins. Two flags that every block passes have clocks that
/// differ everywhere, but change little from block to block. Joining them afresh each time would be
/// quadratic in the grid.
class Joiner {
 public:
  /// Returns `a`, `b`, or a trie that it puts in `made`. Most joins make none, and so need not
  /// count an owner.
  const ClockTrie* join(const ClockTrie* a, const ClockTrie* b, ClockTriePtr& made) {
    if (b == nullptr || a == b) return a;
    if (a == nullptr) return b;
    ++work_;
    if (a->digits < kFewestDigits && b->digits < kFewestDigits) return join_parts(*a, *b, made);
    if (const ClockTriePtr* known = recall({a, b})) return (made = *known).get();
    const std::uint64_t work_before = work_;
    const ClockTrie* both = join_parts(*a, *b, made);
    if (work_ - work_before >= kLeastWork) remember({a, b, both});
    return both;
  }

  std::uint64_t work() const { return work_; }

 private:
  static constexpr unsigned kFewestDigits = 2;
  static constexpr unsigned kLeastWork = 16;  // More than the one path that a lock's clock gains.
  static constexpr std::size_t kGeneration = 4096;

  using Pair = std::pair<const ClockTrie*, const ClockTrie*>;
  struct Known {
    ClockTriePtr a, b;  // Held, so that no other trie gets their addresses.
    ClockTriePtr both;
  };
  using Generation = boost::unordered_flat_map<Pair, Known>;

  static const ClockTrie* join_leaves(const ClockTrie& a, const ClockTrie& b, ClockTriePtr& made) {
    if (a.leaf == b.leaf || b.leaf->includes(*a.leaf)) return &b;
    if (a.leaf->includes(*b.leaf)) return &a;
    return (made = with_leaf(&a, 0, b.leaf)).get();
  }

  const ClockTrie* join_parts(const ClockTrie& a, const ClockTrie& b, ClockTriePtr& made) {
    const unsigned digits = std::max(a.digits, b.digits);
    if (digits == 0) return join_leaves(a, b, made);
    std::array<const ClockTrie*, ClockTrie::kRadix> parts{};
    std::array<ClockTriePtr, ClockTrie::kRadix> made_parts;
    bool is_a = a.digits == digits;
    bool is_b = b.digits == digits;
    for (unsigned digit = 0; digit < ClockTrie::kRadix; ++digit) {
      parts[digit] = join(part(a, digits, digit), part(b, digits, digit), made_parts[digit]);
      is_a &= parts[digit] == a.below[digit];
      is_b &= parts[digit] == b.below[digit];
    }
    if (is_a || is_b) return is_b ? &b : &a;
    auto* both = new ClockTrie(digits);
    made = both;
    std::copy(parts.begin(), parts.end(), both->below.begin());
    return both;
  }

  /// The numbers that start with `digit` when they are written with `digits` digits.
  static const ClockTrie* part(const ClockTrie& node, unsigned digits, unsigned digit) {
    return node.digits == digits ? node.below[digit].get() : digit == 0 ? &node : nullptr;
  }

  const ClockTriePtr* recall(const Pair& pair) {
    if (const auto found = young_.find(pair); found != young_.end()) return &found->second.both;
    const auto found = old_.find(pair);
    return found != old_.end() ? &remember(found->second) : nullptr;
  }

  const ClockTriePtr& remember(Known known) {
    if (young_.size() >= kGeneration) old_ = std::exchange(young_, {});
    const Pair pair{known.a.get(), known.b.get()};
    return young_.emplace(pair, std::move(known)).first->second.both;
  }

  Generation young_, old_;  // What goes unused for a generation is dropped.
  std::uint64_t work_ = 0;
};

thread_local Joiner joiner;

void visit_leaves(const ClockTrie& node, ClusterId first, const ClusterVisitor& visit) {
  if (node.leaf) visit(first, node.leaf);
  for (ClusterId digit = 0; digit < ClockTrie::kRadix; ++digit) {
    if (const ClockTriePtr& part = node.below[digit])
      visit_leaves(*part, first + (digit << (node.digits - 1) * ClockTrie::kDigitBits), visit);
  }
}

}  // namespace

ClockTriePtr join(const ClockTriePtr& a, const ClockTriePtr& b) {
  if (!b || a == b) return a;
  ClockTriePtr made;
  return joiner.join(a.get(), b.get(), made);
}

const LocalClockPtr& leaf_of(const ClockTriePtr& trie, ClusterId cluster) {
  static const LocalClockPtr none;
  const ClockTrie* node = trie.get();
  while (node != nullptr && digits_in(cluster) <= node->digits) {
    if (node->digits == 0) return node->leaf;
    node = node->below[take_digit(cluster, node->digits)].get();
  }
  return none;
}

ClockTriePtr with_leaf(const ClockTriePtr& trie, ClusterId cluster, const LocalClockPtr& local) {
  const bool is_wide_enough = trie && trie->digits >= digits_in(cluster);
  boost::intrusive_ptr<ClockTrie> copy =
      is_wide_enough ? new ClockTrie(*trie) : new ClockTrie(digits_in(cluster));
  if (!is_wide_enough) copy->below[0] = trie;
  if (copy->digits == 0) {
    copy->leaf = shared(join(copy->leaf, local));
  } else {
    ClockTriePtr& part = copy->below[take_digit(cluster, copy->digits)];
    part = with_leaf(part, cluster, local);
  }
  return copy;
}

void each_leaf(const ClockTriePtr& trie, const ClusterVisitor& visit) {
  if (trie) visit_leaves(*trie, 0, visit);
}

std::uint64_t trie_work() { return joiner.work(); }

void forget_trie_joins() { joiner = {}; }

}  // namespace gpusim::check
