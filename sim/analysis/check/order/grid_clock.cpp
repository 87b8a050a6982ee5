// The trie of clock.h. High digits come first, so that clusters that finished long ago sit together
// in parts that no longer change, and whose joins can be remembered.
#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>
#include <utility>

#include "sim/analysis/check/order/clock.h"

namespace gpusim::check {

struct GridClock {
  static constexpr unsigned kDigitBits = 3;
  static constexpr unsigned kRadix = 1 << kDigitBits;

  unsigned digits = 0;  // The node holds cluster numbers of at most this many digits.
  LocalClockPtr leaf;   // Set only when `digits` is 0.
  std::array<GridClockPtr, kRadix> below;

  friend bool operator==(const GridClock&, const GridClock&) = default;
};

namespace {

unsigned digits_in(ClusterId number) {
  return (std::bit_width(number) + GridClock::kDigitBits - 1) / GridClock::kDigitBits;
}

/// Removes the first of `digits` digits from `number`, and returns it.
unsigned take_digit(ClusterId& number, unsigned digits) {
  const unsigned shift = (digits - 1) * GridClock::kDigitBits;
  const auto digit = static_cast<unsigned>(number >> shift);
  number -= ClusterId{digit} << shift;
  return digit;
}

/// A copy of `node` with at least `digits` digits.
GridClock widened(const GridClockPtr& node, unsigned digits) {
  return node && node->digits >= digits ? *node : GridClock{digits, nullptr, {node}};
}

/// Joins GridClocks, and caches the costly joins. Two flags that every block passes have clocks
/// that differ everywhere, but change little from block to block. Joining them afresh each time
/// would be quadratic in the grid.
class Joiner {
 public:
  GridClockPtr join(const GridClockPtr& a, const GridClockPtr& b) {
    if (!b || a == b) return a;
    if (!a) return b;
    ++work_;
    if (a->digits < kFewestDigits && b->digits < kFewestDigits) return join_parts(a, b);
    if (const GridClockPtr* known = recall({a.get(), b.get()})) return *known;
    const std::uint64_t work_before = work_;
    GridClockPtr both = join_parts(a, b);
    if (work_ - work_before >= kLeastWork) remember({a, b, both});
    return both;
  }

 private:
  static constexpr unsigned kFewestDigits = 2;
  static constexpr unsigned kLeastWork = 16;  // More than the one path that a lock's clock gains.
  static constexpr std::size_t kGeneration = 4096;

  using Pair = std::pair<const GridClock*, const GridClock*>;
  struct Known {
    GridClockPtr a, b;  // Held, so that no other clock gets their addresses.
    GridClockPtr both;
  };
  using Generation = std::unordered_map<Pair, Known, boost::hash<Pair>>;

  GridClockPtr join_parts(const GridClockPtr& a, const GridClockPtr& b) {
    GridClock both{std::max(a->digits, b->digits)};
    if (both.digits == 0) {
      both.leaf = check::join(a->leaf, b->leaf);
    } else {
      for (unsigned digit = 0; digit < GridClock::kRadix; ++digit) {
        both.below[digit] = join(part(a, both.digits, digit), part(b, both.digits, digit));
      }
    }
    return both == *b ? b : both == *a ? a : std::make_shared<GridClock>(std::move(both));
  }

  /// The numbers that start with `digit` when they are written with `digits` digits.
  static const GridClockPtr& part(const GridClockPtr& node, unsigned digits, unsigned digit) {
    static const GridClockPtr none;
    return node->digits == digits ? node->below[digit] : digit == 0 ? node : none;
  }

  const GridClockPtr* recall(const Pair& pair) {
    if (const auto found = young_.find(pair); found != young_.end()) return &found->second.both;
    auto entry = old_.extract(pair);
    return entry ? &remember(std::move(entry.mapped())) : nullptr;
  }

  const GridClockPtr& remember(Known known) {
    if (young_.size() >= kGeneration) old_ = std::exchange(young_, {});
    const Pair pair{known.a.get(), known.b.get()};
    return young_.emplace(pair, std::move(known)).first->second.both;
  }

  Generation young_, old_;  // What goes unused for a generation is dropped.
  std::uint64_t work_ = 0;
};

thread_local Joiner joiner;

template <class Visit>
void visit_clusters(const GridClock& node, ClusterId first, const Visit& visit) {
  if (node.leaf) visit(first, node.leaf);
  for (ClusterId digit = 0; digit < GridClock::kRadix; ++digit) {
    if (const GridClockPtr& part = node.below[digit])
      visit_clusters(*part, first + (digit << (node.digits - 1) * GridClock::kDigitBits), visit);
  }
}

}  // namespace

GridClockPtr join(const GridClockPtr& a, const GridClockPtr& b) {
  return !b || a == b ? a : joiner.join(a, b);
}

void forget_joins() { joiner = {}; }

const LocalClockPtr* clock_of(const GridClockPtr& clock, ClusterId cluster) {
  const GridClock* node = clock.get();
  while (node != nullptr && digits_in(cluster) <= node->digits) {
    if (node->digits == 0) return &node->leaf;
    node = node->below[take_digit(cluster, node->digits)].get();
  }
  return nullptr;
}

void each_cluster(const GridClockPtr& clock,
                  const std::function<void(ClusterId, const LocalClockPtr&)>& visit) {
  if (clock) visit_clusters(*clock, 0, visit);
}

GridClockPtr with_clock(const GridClockPtr& clock, ClusterId cluster, const LocalClockPtr& local) {
  auto copy = std::make_shared<GridClock>(widened(clock, digits_in(cluster)));
  if (copy->digits == 0) {
    copy->leaf = local;
  } else {
    GridClockPtr& part = copy->below[take_digit(cluster, copy->digits)];
    part = with_clock(part, cluster, local);
  }
  return copy;
}

}  // namespace gpusim::check
