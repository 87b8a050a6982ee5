// A graph can be millions of nodes deep, so nothing here recurses without a bound.
#include "sim/analysis/check/order/grid_clock.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>
#include <new>
#include <utility>

namespace gpusim::check {
namespace {

constexpr std::uint32_t kNoCluster = ~std::uint32_t{0};

/// The pointers to its parts follow a node in memory, and each counts as an owner.
struct GridNode : GridClock {
  /// Above the number of each cluster that it knows, foreign ones apart. Clusters mostly start in
  /// the order of their numbers, so a search stops at the nodes that are older than its cluster.
  std::uint32_t end = 0;
  std::uint32_t height = 0;            ///< Above that of each part.
  std::uint32_t cluster = kNoCluster;  ///< The one that `local` is of.
  std::uint32_t asked = kNoCluster;    ///< The cluster of the latest search.
  /// The releases on one flag are the links of a chain, and each includes those before it. This
  /// node is included in the links of `chain` from the height `position` on.
  std::uint32_t position = 0;
  std::uint64_t chain = 0;
  std::uint16_t part_count = 0;
  std::uint16_t room = 0;  ///< For parts.
  bool is_link = false;
  bool is_last_link = false;
  bool has_past = false;  ///< The last part knows no more of `cluster` than `local` does.
  bool is_listed = false;
  LocalClockPtr local;
  LocalClockPtr answer;  ///< To the latest search.
  ClockTriePtr flat;     ///< If set, it takes the place of `local` and the parts.
  ClockTriePtr foreign;

  static std::size_t bytes_with(std::size_t parts) {
    return sizeof(GridNode) + parts * sizeof(void*);
  }
  std::span<GridNode*> parts() { return {reinterpret_cast<GridNode**>(this + 1), part_count}; }
  /// Those that can add to what `local` says of `wanted`.
  std::span<GridNode*> parts_for(ClusterId wanted) {
    return parts().first(part_count - (has_past && cluster == wanted ? 1 : 0));
  }
  bool is_plain_pair() const { return part_count == 2 && !local && !is_link; }
  /// Roughly the memory that flattening frees.
  std::int64_t weight() const {
    return local             ? bytes_with(room) + 2 * sizeof(LocalClock)
           : part_count != 0 ? bytes_with(room)
                             : 0;
  }
};

// Searches and flattening change how a clock is stored, but not what it knows.
GridNode* node_of(const GridClock* clock) {
  return static_cast<GridNode*>(const_cast<GridClock*>(clock));
}
GridNode* node_of(const GridClockPtr& clock) { return node_of(clock.get()); }

/// What decides when to flatten.
struct Accounts {
  static constexpr std::int64_t kLeastBudget = 1024;

  std::int64_t weight = 0;  ///< Of all nodes.
  std::int64_t credit = 0;  ///< The work of long searches that flattening has not yet spent.
  std::int64_t budget = kLeastBudget;  ///< The credit at which it is next tried.
};
thread_local Accounts accounts;

std::atomic<std::uint64_t> chains_started = 0;

using GridNodes = boost::container::small_vector<GridNode*, 64>;

void drop_parts(GridNode& node, GridNodes& unowned) {
  accounts.weight -= node.weight();
  for (GridNode* part : node.parts()) {
    if (part->remove_owner()) unowned.push_back(part);
  }
  node.part_count = 0;
  node.has_past = false;
  node.local = nullptr;
}

void free_nodes(GridNodes& unowned) {
  while (!unowned.empty()) {
    GridNode* node = unowned.back();
    unowned.pop_back();
    drop_parts(*node, unowned);
    const std::size_t bytes = GridNode::bytes_with(node->room);
    node->~GridNode();
    give_block(node, bytes);
  }
}

/// Calls `finish` on `root` and the nodes below it, parts first, for as long as it returns true.
/// `open_parts` gives a node's parts, and `is_done` holds for a node once it is finished.
template <class OpenParts, class IsDone, class Finish>
void finish_upwards(GridNode& root, OpenParts open_parts, IsDone is_done, Finish finish) {
  struct Visit {
    GridNode* node;
    std::span<GridNode*> rest;
  };
  boost::container::small_vector<Visit, 32> path;
  if (!is_done(root)) path.push_back({&root, open_parts(root)});
  while (!path.empty()) {
    std::span<GridNode*>& rest = path.back().rest;
    while (!rest.empty() && is_done(*rest.front())) rest = rest.subspan(1);
    if (!rest.empty()) {
      GridNode& part = *rest.front();
      path.push_back({&part, open_parts(part)});
    } else if (finish(*path.back().node)) {
      path.pop_back();
    } else {
      return;
    }
  }
}

/// Flattens the nodes from the bottom up, until `budget` is spent. Returns what is left of that.
std::int64_t flatten(GridNode& root, std::int64_t budget) {
  // In visits by a search, what it costs to join two nodes of tries, and to add a leaf.
  constexpr std::int64_t kJoinCost = 2;
  constexpr std::int64_t kLeafCost = 16;
  GridNodes unowned;
  finish_upwards(
      root,
      [&](GridNode& node) {
        --budget;
        return node.parts();
      },
      [](const GridNode& node) { return node.flat || node.end == 0; },
      [&](GridNode& node) {
        const std::uint64_t work_before = trie_work();
        ClockTriePtr flat;
        for (const GridNode* part : node.parts()) flat = join(flat, part->flat);
        node.flat = node.local ? with_leaf(flat, node.cluster, node.local) : flat;
        budget -= kLeafCost + kJoinCost * static_cast<std::int64_t>(trie_work() - work_before);
        drop_parts(node, unowned);
        free_nodes(unowned);
        return budget > 0;
      });
  return budget;
}

void flatten(GridNode& root) { flatten(root, std::numeric_limits<std::int64_t>::max()); }

// Flattening gets as much work as long searches have taken, so neither can cost much more than the
// other would have. The budget doubles while it is too small, since each try first walks down.
void pay_for_search(GridNode& root, std::int64_t visits) {
  constexpr std::int64_t kFreeVisits = 12;
  if (visits <= kFreeVisits || (accounts.credit += visits - kFreeVisits) < accounts.budget) return;
  accounts.credit = flatten(root, accounts.credit);
  accounts.budget = root.flat ? Accounts::kLeastBudget : 2 * accounts.budget;
}

const LocalClockPtr& search(GridNode& root, std::uint32_t cluster) {
  std::int64_t visits = 0;
  finish_upwards(
      root, [&](GridNode& node) { return node.parts_for(cluster); },
      [&](const GridNode& node) { return node.end <= cluster || node.asked == cluster; },
      [&](GridNode& node) {
        node.asked = cluster;
        node.answer = node.flat                 ? leaf_of(node.flat, cluster)
                      : node.cluster == cluster ? node.local
                                                : nullptr;
        for (const GridNode* part : node.parts_for(cluster)) {
          if (part->end > cluster) join_into(node.answer, part->answer);
        }
        visits += 1 + node.part_count / 4;
        return true;
      });
  pay_for_search(root, visits);
  return root.answer;
}

/// The parts that know only foreign clusters are not kept. `past` may be one of `parts`, the last.
GridClockPtr make_node(std::span<GridNode* const> parts, ClockTriePtr foreign,
                       ClusterId cluster = 0, const LocalClockPtr& local = nullptr,
                       const GridNode* past = nullptr) {
  // A kernel whose blocks each synchronise a few thousand times never pays for flattening, but one
  // that goes on and on must not keep all its history.
  constexpr std::int64_t kFreeWeight = std::int64_t{32} << 20;
  constexpr std::int64_t kWeightPerCluster = std::int64_t{256} << 10;

  GridNode* node = ::new (take_block(GridNode::bytes_with(parts.size()))) GridNode;
  GridClockPtr clock = node;
  node->room = parts.size();
  for (GridNode* part : parts) {
    if (part->end == 0) continue;
    part->add_owner();
    ++node->part_count;
    node->parts().back() = part;
    node->end = std::max(node->end, part->end);
    node->height = std::max(node->height, part->height + 1);
    node->has_past = part == past;
  }
  if (local && cluster >= kFirstForeignCluster) {
    foreign = with_leaf(foreign, cluster, local);
  } else if (local) {
    node->cluster = cluster;
    node->local = local;
    node->end = std::max(node->end, node->cluster + 1);
  }
  node->foreign = std::move(foreign);
  accounts.weight += node->weight();
  if (node->end == 0) node->share();
  if (accounts.weight > kFreeWeight + kWeightPerCluster * node->end) flatten(*node);
  return clock;
}

bool reaches(GridNode& from, const GridNode& to, unsigned steps) {
  if (&from == &to || (from.is_link && from.chain == to.chain && from.height >= to.position))
    return true;
  if (steps == 0 || from.height <= to.height || from.end < to.end) return false;
  const std::span<GridNode*> parts = from.parts();
  if (parts.size() > 2) return std::find(parts.begin(), parts.end(), &to) != parts.end();
  return std::any_of(parts.begin(), parts.end(),
                     [&](GridNode* part) { return reaches(*part, to, steps - 1); });
}

bool includes_foreign(const GridNode& node, const GridNode& other) {
  return !other.foreign || join(other.foreign, node.foreign) == node.foreign;
}

bool plainly_includes(GridNode& node, GridNode& other) {
  constexpr unsigned kSteps = 2;
  if (other.end == 0) return includes_foreign(node, other);
  if (other.end > node.end) return false;
  return reaches(node, other, kSteps) ||
         (other.is_plain_pair() && reaches(node, *other.parts()[0], kSteps) &&
          reaches(node, *other.parts()[1], kSteps) && includes_foreign(node, other));
}

/// Makes `link` follow `flag` in its chain, unless another node has. Either of `flag` and `past`,
/// which it includes, may be null.
void add_to_chain(GridNode& link, GridNode* flag, GridNode* past) {
  if (link.end == 0) return;
  const bool follows = flag != nullptr && flag->is_last_link;
  if (follows) {
    flag->is_last_link = false;
    link.height = std::max(link.height, flag->height + 1);
  }
  link.chain = follows ? flag->chain : chains_started.fetch_add(1, std::memory_order_relaxed) + 1;
  link.position = link.height;
  link.is_link = link.is_last_link = true;
  if (past == nullptr || past->is_link || past->end == 0) return;
  past->chain = link.chain;
  past->position = link.position;
}

}  // namespace

void GridClock::destroy(const GridClock* clock) {
  GridNodes unowned{node_of(clock)};
  free_nodes(unowned);
}

bool plainly_includes(const GridClockPtr& clock, const GridClockPtr& other) {
  return !other || (clock && plainly_includes(*node_of(clock), *node_of(other)));
}

GridClockPtr join_distinct(const GridClockPtr& a, const GridClockPtr& b) {
  const std::array parts{node_of(a), node_of(b)};
  if (plainly_includes(*parts[1], *parts[0])) return b;
  if (plainly_includes(*parts[0], *parts[1])) return a;
  return make_node(parts, join(parts[0]->foreign, parts[1]->foreign));
}

GridClockPtr join_all(std::span<const GridClock* const> clocks) {
  const auto is_an_end = [&](const GridClock* clock) {
    return clock == clocks.front() || clock == clocks.back();
  };
  if (clocks.empty()) return nullptr;
  if (std::all_of(clocks.begin(), clocks.end(), is_an_end))
    return join(GridClockPtr(clocks.front()), GridClockPtr(clocks.back()));
  GridNodes parts;
  ClockTriePtr foreign;
  const auto list = [&](GridNode* part) {
    if (part->end != 0 && !std::exchange(part->is_listed, true)) parts.push_back(part);
  };
  for (const GridClock* clock : clocks) {
    GridNode* node = node_of(clock);
    if (node->foreign) foreign = join(foreign, node->foreign);
    // A pair is mostly one lane's own, and can be freed with that lane.
    if (node->is_plain_pair()) {
      std::for_each(node->parts().begin(), node->parts().end(), list);
    } else {
      list(node);
    }
  }
  for (GridNode* part : parts) part->is_listed = false;
  if (parts.size() == 1 && parts[0]->foreign == foreign) return parts[0];
  return make_node({parts.data(), parts.size()}, std::move(foreign));
}

GridClockPtr after_release(const GridClockPtr& flag, ClusterId cluster, const LocalClockPtr& local,
                           const GridClockPtr& past) {
  GridNode* const earlier = node_of(flag);
  GridNode* const known = node_of(past);
  const bool knows_more = !plainly_includes(flag, past);
  if (!knows_more && !local) return flag;
  if (!flag && !local) return past;
  GridClockPtr next;
  if (!knows_more && flag && earlier->local && earlier->cluster == cluster) {
    // The releases of one cluster in a row take one node.
    const LocalClockPtr both = join(local, earlier->local);
    if (both == earlier->local) return flag;
    next = make_node(earlier->parts(), earlier->foreign, cluster, both,
                     earlier->has_past ? earlier->parts().back() : nullptr);
  } else {
    std::array<GridNode*, 2> parts{};
    std::size_t count = 0;
    if (flag && (!knows_more || !plainly_includes(past, flag))) parts[count++] = earlier;
    if (knows_more) parts[count++] = known;
    ClockTriePtr foreign;
    for (const GridNode* part : std::span(parts).first(count))
      foreign = join(foreign, part->foreign);
    next = make_node(std::span(parts).first(count), std::move(foreign), cluster, local, known);
  }
  add_to_chain(*node_of(next), earlier, known);
  return next;
}

LocalClockPtr clock_of(const GridClockPtr& clock, ClusterId cluster) {
  if (!clock) return nullptr;
  GridNode& root = *node_of(clock);
  if (cluster >= kFirstForeignCluster) return leaf_of(root.foreign, cluster);
  return root.end > cluster ? search(root, cluster) : nullptr;
}

LaneMask known_lanes(const GridClockPtr& clock, ClusterId cluster, Moment moment, LaneMask wanted) {
  if (!clock) return 0;
  GridNode& root = *node_of(clock);
  if (cluster >= kFirstForeignCluster) return known_lanes(leaf_of(root.foreign, cluster), moment);
  if (root.end <= cluster) return 0;
  // First the nearest nodes, breadth first: enough of them for a lock in each lane of a warp.
  std::array<GridNode*, kMaxLanes + 16> near;  // NOLINT(*-member-init)
  near[0] = &root;
  LaneMask known = 0;
  bool is_complete = true;
  constexpr unsigned kMostSteps = 4;
  unsigned steps = 0;
  for (std::size_t at = 0, count = 1, step_end = 0; at < count; ++at) {
    if (at == step_end) ++steps, step_end = count;
    GridNode& node = *near[at];
    if (node.asked == cluster) {
      known |= known_lanes(node.answer, moment);
    } else if (node.flat) {
      known |= known_lanes(leaf_of(node.flat, cluster), moment);
    } else if (node.cluster == cluster) {
      known |= known_lanes(node.local, moment);
    }
    if (known != 0 && (wanted & ~known) == 0) return known;
    if (node.asked == cluster) continue;
    const std::span<GridNode*> parts = node.parts_for(cluster);
    is_complete &= parts.empty() || (steps <= kMostSteps && count + parts.size() <= near.size());
    for (std::size_t part = parts.size(); is_complete && part-- > 0;) {
      if (parts[part]->end > cluster) near[count++] = parts[part];
    }
  }
  return is_complete ? known : known_lanes(search(root, cluster), moment);
}

void each_cluster(const GridClockPtr& clock, const ClusterVisitor& visit) {
  if (!clock) return;
  GridNode& root = *node_of(clock);
  flatten(root);
  each_leaf(root.flat, visit);
  each_leaf(root.foreign, visit);
}

void forget_joins() {
  forget_trie_joins();
  accounts = {};
}

}  // namespace gpusim::check
