#include "ref/ordering.h"

#include <algorithm>

#include "ref/ordering_graph.h"

namespace gpusim::ref::ordering {
namespace {

class Checker {
 public:
  explicit Checker(const Execution& events) : events_(events), graph_(events) {
    for (int index = 0; index < static_cast<int>(events.size()); ++index) {
      all_.push_back(index);
      if (events[index].reads() || events[index].writes()) accesses_.push_back(index);
    }
  }

  std::set<Violation> violations() {
    std::set<Violation> found;
    const auto add = [&](Kind kind, int a, int b) {
      const auto [first, second] = std::minmax(events_[a].line, events_[b].line);
      found.insert({kind, first, second});
    };
    for (const int a : accesses_) {
      for (const int b : accesses_) {
        if (!conflict(a, b)) continue;
        if (a < b && races(a, b))
          add(events_[a].is_copy() || events_[b].is_copy() ? Kind::kAsyncHazard : Kind::kRace, a,
              b);
        if (lacks_proxy_fence(a, b)) add(Kind::kProxyFence, a, b);
      }
    }
    for (const int event : all_) {
      if (outlives_block(event)) add(Kind::kEarlyExit, event, event);
    }
    return found;
  }

 private:
  template <class Test>
  static bool any(const std::vector<int>& events, Test test) {
    return std::any_of(events.begin(), events.end(), test);
  }

  bool conflict(int a, int b) const {
    return a != b && events_[a].place.overlaps(events_[b].place) &&
           (events_[a].writes() || events_[b].writes());
  }

  bool ordered(int first, int second) {
    const Event& earlier = events_[first];
    const Event& later = events_[second];
    const bool overwrites_from_afar =
        later.writes() && !later.is_copy() && later.thread.block != earlier.thread.block;
    const bool needs_release = !earlier.is_copy() && (earlier.writes() || overwrites_from_afar);
    return graph_.before(first, second, needs_release ? Strength::kPublished : Strength::kOver);
  }

  template <class Test>
  bool all_common_bytes(int a, int b, Test test) const {
    const Place& place = events_[a].place;
    for (int byte = place.offset; byte < place.offset + place.bytes; ++byte) {
      if (events_[b].place.holds(place.memory, byte) && !test(byte)) return false;
    }
    return true;
  }

  // The accesses to one of its bytes that are ordered after `first`.
  std::vector<int> successors(int first, int byte) {
    std::vector<int> found;
    for (const int other : accesses_) {
      if (events_[other].place.holds(events_[first].place.memory, byte) && ordered(first, other))
        found.push_back(other);
    }
    return found;
  }

  // Order does not run through a copy, but whatever comes after one is after what it overwrote.
  // Likewise, a read that was over before a plain store is over before whatever follows that.
  bool overwritten_between(int first, int second, int byte) {
    return any(successors(first, byte), [&](int write) {
      const Event& event = events_[write];
      const bool ends_read = !events_[first].writes() && event.writes() && !event.strong();
      return (event.action == Action::kCopyWrite || ends_read) &&
             (ordered(write, second) || overwritten_between(write, second, byte));
    });
  }

  bool read_between(int first, int second, int byte) {
    return any(successors(first, byte),
               [&](int read) { return events_[read].reads() && ordered(read, second); });
  }

  bool races(int a, int b) {
    if (morally_strong(events_[a], events_[b]) || ordered(a, b) || ordered(b, a)) return false;
    return !all_common_bytes(a, b, [&](int byte) {
      return overwritten_between(a, b, byte) || overwritten_between(b, a, byte);
    });
  }

  bool lacks_proxy_fence(int write, int copy) {
    if (!events_[write].writes() || events_[write].bulk || !events_[copy].bulk) return false;
    const auto fences = [&](int index) {
      const Event& fence = events_[index];
      return (events_[write].place.shared() ? fence.fences_shared : fence.fences_global) &&
             graph_.before(write, index, Strength::kOver) && ordered(index, copy);
    };
    if (!ordered(write, copy) || any(all_, fences)) return false;
    return !events_[copy].writes() || !all_common_bytes(write, copy, [&](int byte) {
      return read_between(write, copy, byte);
    });
  }

  bool outlives_block(int index) {
    const Event& event = events_[index];
    const int owner = event.place.memory;
    if (!event.place.shared() || (owner == event.thread.block && !event.bulk)) return false;
    return !any(all_, [&](int exit) {
      return events_[exit].action == Action::kExit && events_[exit].thread.block == owner &&
             graph_.before(index, exit, Strength::kOver);
    });
  }

  const Execution& events_;
  Graph graph_;
  std::vector<int> all_;
  std::vector<int> accesses_;
};

}  // namespace

std::set<Violation> find_violations(const Execution& events) {
  return Checker(events).violations();
}

}  // namespace gpusim::ref::ordering
