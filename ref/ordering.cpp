#include "ref/ordering.h"

#include <algorithm>

#include "ref/ordering_graph.h"
#include "ref/ordering_intent.h"

namespace gpusim::ref::ordering {
namespace {

class Checker {
 public:
  Checker(const Execution& events, bool as_compiled)
      : events_(events), graph_(events, as_compiled) {
    for (int index = 0; index < static_cast<int>(events.size()); ++index) {
      all_.push_back(index);
      if (events[index].reads() || events[index].writes()) accesses_.push_back(index);
    }
  }

  std::set<Violation> violations() {
    std::set<Violation> found;
    const auto add = [&](Kind kind, int a, int b, bool certain = true) {
      const auto [first, second] = std::minmax(events_[a].line, events_[b].line);
      found.insert({kind, first, second, certain});
    };
    for (const int a : accesses_) {
      for (const int b : accesses_) {
        if (!conflict(a, b)) continue;
        if (!morally_strong(events_[a], events_[b])) {
          if (a < b && races(a, b))
            add(kind_of_race(a, b), a, b,
                !is_replaced(a, b) && !is_replaced(b, a) && !may_be_harmless(a, b) &&
                    !may_be_harmless(b, a));
        } else if (const Answer answer = events_[b].writes() ? loses_write(a, b) : is_stale(a, b);
                   answer != Answer::kNo) {
          add(kind_of_exchange(a, b), a, b, answer == Answer::kYes);
        }
        if (lacks_proxy_fence(a, b)) add(Kind::kProxyFence, a, b);
        if (const Answer answer = overtakes_load(a, b); answer != Answer::kNo)
          add(Kind::kProxyFence, a, b, answer == Answer::kYes);
      }
    }
    for (const int event : all_) {
      if (outlives_block(event))
        add(Kind::kEarlyExit, event, event);
      else if (is_overtaken(event))
        add(Kind::kEarlyExit, event, event, !is_followed_up(event));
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
    const bool may_be_cached =
        later.action == Action::kLoad && !later.strong() && !later.place.shared();
    const bool needs_release = earlier.is_copy() ? earlier.writes() && may_be_cached
                                                 : earlier.writes() || overwrites_from_afar;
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

  // Whether what `writes` leave in one byte decides a result, before it is overwritten.
  bool is_used(const std::vector<int>& writes, int byte) {
    const int memory = events_[writes.front()].place.memory;
    if (memory == Place::kGlobal) return true;
    const auto hides = [&](int other, int read) {
      const Event& event = events_[other];
      return event.writes() && event.action != Action::kReduction &&
             event.place.holds(memory, byte) && ordered(other, read) &&
             !any(writes, [&](int write) { return !ordered(write, other); });
    };
    return any(accesses_, [&](int read) {
      const Event& event = events_[read];
      if (!event.reads() || !event.place.holds(memory, byte) ||
          any(writes, [&](int write) { return ordered(read, write); }) ||
          any(accesses_, [&](int other) { return hides(other, read); }))
        return false;
      if (event.engine != Engine::kBulk) return event.use != Use::kDropped;
      const int copy = graph_.next(read);
      return is_used({copy}, events_[copy].place.offset + byte - event.place.offset);
    });
  }

  // The race of a load, or of two plain stores, puts only a value in doubt.
  bool matters(int a, int b, int byte) {
    for (const int one : {a, b}) {
      if (events_[one].action == Action::kLoad) return events_[one].use != Use::kDropped;
    }
    return !events_[a].is_plain_store() || !events_[b].is_plain_store() || is_used({a, b}, byte);
  }

  bool races(int a, int b) {
    return !ordered(a, b) && !ordered(b, a) && !all_common_bytes(a, b, [&](int byte) {
      return overwritten_between(a, b, byte) || overwritten_between(b, a, byte) ||
             !matters(a, b, byte);
    });
  }

  // Whether a plain store overwrites `write` before its race with `rival` is over. That store's own
  // race then says all that matters.
  bool is_replaced(int write, int rival) {
    if (events_[write].reads() || !events_[rival].is_plain_store()) return false;
    return all_common_bytes(write, rival, [&](int byte) {
      return any(successors(write, byte), [&](int store) {
        return events_[store].is_plain_store() && !ordered(rival, store);
      });
    });
  }

  // Whether the machine code may order a race, which is then a warning: a fence has flushed the
  // first access and an acquire has followed, or it is a load that relaxed flags have followed.
  bool may_be_harmless(int first, int second) {
    if (events_[first].action == Action::kLoad && graph_.heard_before(first, second)) return true;
    return any(all_, [&](int acquire) {
      const Event& event = events_[acquire];
      return event.acquires() && event.scope >= Scope::kGpu &&
             graph_.flushed_before(first, acquire) &&
             (acquire == second || graph_.heard_before(acquire, second));
    });
  }

  // A load is over for all its lanes once one of them has its result.
  bool waits_for_load(const Event& store, const Event& load) const {
    return store.computed_from == load.line && store.thread.same_warp(load.thread) &&
           executes(events_, store.thread, load.line);
  }

  Kind kind_of_race(int a, int b) {
    // A copy that is known to be over lacks only an acquire.
    if ((events_[a].is_copy() && graph_.before(a, b, Strength::kOver)) ||
        (events_[b].is_copy() && graph_.before(b, a, Strength::kOver)))
      return Kind::kRace;
    if (events_[a].is_copy() || events_[b].is_copy()) return Kind::kAsyncHazard;
    return waits_for_load(events_[a], events_[b]) || waits_for_load(events_[b], events_[a])
               ? Kind::kWarpSynchronous
               : Kind::kRace;
  }

  // For morally strong accesses. One part of a sum may follow another by chance, and tells its
  // thread nothing; but it may stand for the other in a checker's history.
  Answer is_unordered(int a, int b) {
    if (graph_.flushed_before(a, b) || graph_.flushed_before(b, a) ||
        all_common_bytes(a, b, [&](int byte) {
          return overwritten_between(a, b, byte) || overwritten_between(b, a, byte);
        }))
      return Answer::kNo;
    for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
      if (!ordered(first, second)) continue;
      const bool needs_whole_sum = events_[first].sums() || events_[second].stores_zero;
      return needs_whole_sum && graph_.before_by_chance(first, second, Strength::kPublished)
                 ? Answer::kPerhaps
                 : Answer::kNo;
    }
    return Answer::kYes;
  }

  Answer is_stale(int write, int read) {
    if (events_[read].use == Use::kDropped || events_[read].use == Use::kPolled) return Answer::kNo;
    const Answer unordered = is_unordered(write, read);
    if (unordered == Answer::kNo) return unordered;
    return std::min(unordered, needs_fresh_value(events_, events_[write], events_[read]));
  }

  Answer loses_write(int reset, int other) {
    const Answer unordered = events_[reset].stores_zero ? is_unordered(reset, other) : Answer::kNo;
    if (unordered == Answer::kNo) return unordered;
    return std::min(unordered, wipes_out(events_, events_[reset], events_[other]));
  }

  Kind kind_of_exchange(int write, int other) const {
    const Event& store = events_[write];
    if (store.lanes_differ && waits_for_load(store, events_[other])) return Kind::kLostWrite;
    if (run_in_step(write, other)) return Kind::kWarpSynchronous;
    return events_[other].writes() ? Kind::kLostWrite : Kind::kStaleRead;
  }

  // No barrier or arrival waits for a load whose value is not used yet, so a bulk copy can overtake
  // it.
  Answer overtakes_load(int load, int copy) {
    const Event& read = events_[load];
    if (read.use != Use::kKept || !events_[copy].async_proxy() || !events_[copy].writes() ||
        !ordered(load, copy))
      return Answer::kNo;
    const auto is_between = [&](int index) {
      return graph_.before(load, index, Strength::kOver) &&
             graph_.before(index, copy, Strength::kOver);
    };
    const auto finishes_loads = [&](int index) {
      const Event& event = events_[index];
      const bool fences =
          event.action == Action::kProxyFence || event.action == Action::kExit ||
          (event.action == Action::kWaitGroup && event.engine == Engine::kMatrix) ||
          (event.releases() && (event.action != Action::kArrive || event.scope > Scope::kCta));
      return fences && event.thread.block == read.thread.block;
    };
    if (any(all_, [&](int index) {
          return finishes_loads(index) && events_[index].action != Action::kWaitGroup &&
                 is_between(index);
        }))
      return Answer::kNo;
    // A fence of another lane serves too, and a later access may take the load's place.
    const bool may_be_over = any(all_, [&](int index) {
      const Event& event = events_[index];
      const bool replaces = (event.reads() || event.writes()) && event.place.overlaps(read.place);
      return read.line < event.line && event.line < events_[copy].line &&
             (replaces || finishes_loads(index));
    });
    const bool has_signalled = any(all_, [&](int index) {
      const Event& event = events_[index];
      return event.action == Action::kArrive && event.thread == read.thread && is_between(index) &&
             event.place.shared();
    });
    return has_signalled && !may_be_over ? Answer::kYes : Answer::kPerhaps;
  }

  // Whether the two belong to one warp, and some lane of it executes both.
  bool run_in_step(int a, int b) const {
    return events_[a].thread.same_warp(events_[b].thread) && any(accesses_, [&](int index) {
             const Event& event = events_[index];
             return event.line == events_[a].line && event.thread.same_warp(events_[a].thread) &&
                    executes(events_, event.thread, events_[b].line);
           });
  }

  bool lacks_proxy_fence(int write, int copy) {
    if (!events_[write].writes() || events_[write].async_proxy() || !events_[copy].async_proxy())
      return false;
    // A warning.
    if (events_[write].is_copy() && events_[copy].engine == Engine::kMatrix) return false;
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
    // Hopper lets a block's own copies finish if they belong to a group.
    if (!event.place.shared() || (owner == event.thread.block && event.signal.bytes == 0))
      return false;
    return !any(all_, [&](int exit) {
      return events_[exit].action == Action::kExit && events_[exit].thread.block == owner &&
             graph_.before(index, exit, Strength::kOver);
    });
  }

  // Whether a write or an arrival goes to another block, whose exit no release orders after it.
  bool is_overtaken(int index) {
    const Event& event = events_[index];
    const int owner = event.place.memory;
    const bool sends = event.writes() || event.action == Action::kArrive;
    if (!sends || event.is_copy() || !event.place.shared() || owner == event.thread.block)
      return false;
    return !any(all_, [&](int exit) {
      return events_[exit].action == Action::kExit && events_[exit].thread.block == owner &&
             graph_.before(index, exit, Strength::kPublished);
    });
  }

  // Whether anything but a relaxed cluster barrier may have brought it in: its result, a fence or a
  // release in its block, or for an arrival a wait in the other block.
  bool is_followed_up(int index) {
    const Event& sent = events_[index];
    return sent.reads() || any(all_, [&](int later) {
             const Event& event = events_[later];
             const bool fences = event.releases() || event.action == Action::kProxyFence ||
                                 event.action == Action::kExit;
             const bool receives = sent.action == Action::kArrive &&
                                   event.action == Action::kWait &&
                                   event.place.memory == sent.place.memory;
             if (!graph_.heard_before(index, later) && later != index) return false;
             return receives ||
                    (fences && event.thread.block == sent.thread.block && any(all_, [&](int exit) {
                       return events_[exit].thread.block == sent.place.memory &&
                              graph_.heard_before(later, exit);
                     }));
           });
  }

  const Execution& events_;
  Graph graph_;
  std::vector<int> all_;
  std::vector<int> accesses_;
};

}  // namespace

std::set<Violation> find_violations(const Execution& events) {
  std::set<Violation> found = Checker(events, false).violations();
  if (std::ranges::none_of(events,
                           [](const Event& event) { return event.action == Action::kMeet; }))
    return found;
  // What is wrong only because a lane releases for those that it has met is a warning.
  std::set<Violation> as_compiled = Checker(events, true).violations();
  for (Violation violation : found) {
    if (as_compiled.contains(violation)) continue;
    violation.kind = Kind::kWarpSynchronous;
    violation.certain = false;
    as_compiled.insert(violation);
  }
  return as_compiled;
}

}  // namespace gpusim::ref::ordering
