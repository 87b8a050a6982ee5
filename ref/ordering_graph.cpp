#include "ref/ordering_graph.h"

#include <algorithm>

namespace gpusim::ref::ordering {

Graph::Graph(const Execution& events, bool as_compiled)
    : events_(events),
      as_compiled_(as_compiled),
      count_(static_cast<int>(events.size())),
      edges_(2 * events.size()),
      previous_(events.size(), -1),
      next_(events.size(), -1),
      observers_(events.size()) {
  std::map<std::pair<int, int>, int> latest;
  for (int event = 0; event < count_; ++event) {
    const Thread& thread = events[event].thread;
    const auto [entry, first] = latest.try_emplace({thread.block, thread.index}, event);
    if (first) continue;
    previous_[event] = std::exchange(entry->second, event);
    next_[previous_[event]] = event;
    add_edge(previous_[event], event);
  }
  for (int event = 0; event < count_; ++event) {
    if (events[event].action == Action::kMeet) find_partners(event);
  }
  for (int event = 0; event < count_; ++event) {
    if (events[event].reads() && events[event].strong()) {
      observe(event);
      acquire(event);
    }
    if (events[event].action == Action::kWaitGroup) complete_groups(event);
    if (events[event].action == Action::kFence && events[event].releases() &&
        events[event].scope >= Scope::kGpu)
      flushes_.emplace_back(event, event);
  }
  pass_phases();
}

bool Graph::before(int first, int second, Strength strength) {
  if (path(end_of(first), second, strength)) return true;
  // This is no edge, because it holds for the write alone and not for what came before it.
  return std::any_of(observers_[first].begin(), observers_[first].end(),
                     [&](int read) { return path(read, second, strength); });
}

bool Graph::before_by_chance(int first, int second, Strength strength) {
  return before(first, second, strength) && !path(end_of(first), second, strength) &&
         std::none_of(observers_[first].begin(), observers_[first].end(), [&](int read) {
           return !events_[read].sums() && path(read, second, strength);
         });
}

bool Graph::flushed_before(int first, int second) {
  return std::any_of(flushes_.begin(), flushes_.end(), [&](std::pair<int, int> flush) {
    return path(first, flush.first, Strength::kPublished) &&
           path(flush.second, second, Strength::kHeard);
  });
}

// Latest first.
std::vector<int> Graph::earlier_in_thread(int event) const {
  std::vector<int> found;
  for (int at = previous_[event]; at >= 0; at = previous_[at]) found.push_back(at);
  return found;
}

std::vector<int> Graph::later_in_thread(int event) const {
  std::vector<int> found;
  for (int at = next_[event]; at >= 0; at = next_[at]) found.push_back(at);
  return found;
}

// The first operations of the release patterns that end in `write` (PTX manual, 8.8).
std::vector<int> Graph::release_heads(int write) const {
  std::vector<int> heads = earlier_in_thread(write);
  heads.push_back(write);
  std::erase_if(heads, [&](int index) {
    const Event& head = events_[index];
    return !head.releases() ||
           (head.action != Action::kFence && head.place != events_[write].place);
  });
  return heads;
}

// The last operations of the acquire patterns that start with `read`.
std::vector<int> Graph::acquire_tails(int read) const {
  std::vector<int> tails = later_in_thread(read);
  tails.push_back(read);
  std::erase_if(tails, [&](int index) {
    const Event& tail = events_[index];
    const bool reads_again = tail.reads() && tail.place == events_[read].place;
    return !tail.acquires() || (tail.action != Action::kFence && index != read && !reads_again);
  });
  return tails;
}

// To the same bytes, latest first. The read returned the value of the first.
std::vector<int> Graph::writes_before(int read) const {
  std::vector<int> found;
  for (int index = 0; index < count_; ++index) {
    const Event& write = events_[index];
    if (write.writes() && write.place.overlaps(events_[read].place) &&
        write.time < events_[read].time)
      found.push_back(index);
  }
  std::sort(found.begin(), found.end(),
            [&](int a, int b) { return events_[a].time > events_[b].time; });
  return found;
}

// The arrivals and copies that a phase waits for.
std::vector<int> Graph::contributions(const Place& barrier, int phase) const {
  std::vector<int> found;
  for (int index = 0; index < count_; ++index) {
    const Event& event = events_[index];
    const bool arrives =
        event.action == Action::kArrive || event.action == Action::kArriveAfterCopies;
    if (event.phase == phase && (arrives ? event.place : event.signal) == barrier)
      found.push_back(index);
  }
  return found;
}

void Graph::add_edge(int from, int to, Strength strength) {
  edges_[from].push_back({to, strength});
  reached_.clear();
}

// A lane that has met others releases for them too, in the machine code.
void Graph::add_acquired(int from, int to, Strength strength) {
  share(from, to, strength);
  for (const auto& [meeting, partners] : partners_) {
    if (!as_compiled_ || from >= count_ || meeting > from ||
        events_[meeting].thread != events_[from].thread)
      continue;
    for (const int partner : partners) share(partner, to, strength);
  }
}

// What a lane has acquired passes to the lanes that it meets afterwards.
void Graph::share(int from, int to, Strength strength) {
  if (!shared_.emplace(from, to, strength).second) return;
  add_edge(from, to, strength);
  for (const auto& [meeting, partners] : partners_) {
    if (meeting <= to || events_[meeting].thread != events_[to].thread) continue;
    for (const int partner : partners) share(from, partner, strength);
  }
}

void Graph::find_partners(int meeting) {
  for (int index = 0; index < count_; ++index) {
    const Event& event = events_[index];
    if (event.action == Action::kMeet && event.line == events_[meeting].line && index != meeting &&
        event.thread.same_warp(events_[meeting].thread))
      partners_[meeting].push_back(index);
  }
  for (const int partner : partners_[meeting]) {
    for (const int later : as_compiled_ ? later_in_thread(partner) : std::vector<int>()) {
      if (events_[later].action == Action::kProxyFence || events_[later].action == Action::kExit)
        add_edge(meeting, later);
    }
  }
}

void Graph::synchronize(int write, int read) {
  if (events_[read].action == Action::kReduction) return;
  add_acquired(write, read, Strength::kHeard);
  const std::vector<int> tails = acquire_tails(read);
  for (const int head : release_heads(write)) {
    if (!events_[read].acquires() && morally_strong(events_[head], events_[read]))
      flushes_.emplace_back(head, read);
    for (const int tail : tails) {
      if (morally_strong(events_[head], events_[tail])) add_acquired(head, tail);
    }
  }
}

void Graph::observe(int read) {
  for (const int write : writes_before(read)) {
    if (morally_strong(events_[write], events_[read])) observers_[write].push_back(read);
  }
}

// Follows the value back from `read`, through any atomics. One whose scope is too narrow for the
// chain is a race in itself.
void Graph::acquire(int read) {
  for (const int write : writes_before(read)) {
    if (morally_strong(events_[write], events_[read])) synchronize(write, read);
    if (!events_[write].updates()) return;
  }
}

void Graph::complete_groups(int wait) {
  int commits = 0;  // Between the event at hand and the wait.
  for (const int index : earlier_in_thread(wait)) {
    const Event& event = events_[index];
    if (event.engine != events_[wait].engine) continue;
    if (event.action == Action::kCommit) ++commits;
    if (!event.is_copy() || event.signal.bytes > 0 || commits <= events_[wait].pending) continue;
    if (event.reads() || !events_[wait].reads_only) add_edge(end_of(index), wait);
    // The four warps of a group share one product.
    for (int other = 0; other < count_ && event.engine == Engine::kMatrix; ++other) {
      if (events_[other].line == event.line && events_[other].thread.block == event.thread.block &&
          events_[other].is_copy())
        add_edge(end_of(other), wait);
    }
  }
}

void Graph::pass_phase(int wait, int phase) {
  for (const int index : contributions(events_[wait].place, phase)) {
    const Event& event = events_[index];
    add_acquired(index, wait, Strength::kOver);
    if (event.is_copy()) {
      add_acquired(end_of(index), wait);
    } else if (event.action == Action::kArriveAfterCopies) {
      for (const int copy : earlier_in_thread(index)) {
        if (events_[copy].is_copy() && events_[copy].engine == Engine::kCpAsync)
          add_acquired(end_of(copy), wait);
      }
    } else if (morally_strong(event, events_[wait])) {
      synchronize(index, wait);
    }
  }
  passed_[wait] = phase;
}

// Somebody has passed the phase, or arrived in the next, or all that it waits for has happened.
bool Graph::knows_complete(int wait, int phase) {
  if (phase < 0) return true;
  const Place& barrier = events_[wait].place;
  // Only what the thread knew beforehand counts.
  const auto known = [&](int event) {
    const int last = previous_[wait];
    if (events_[event].action == Action::kArriveAfterCopies) return false;
    return last >= 0 && (end_of(event) == last || path(end_of(event), last, Strength::kOver));
  };
  for (const auto& [other, passed] : passed_) {
    if (events_[other].place == barrier && passed >= phase && known(other)) return true;
  }
  const std::vector<int> parts = contributions(barrier, phase);
  const std::vector<int> next = contributions(barrier, phase + 1);
  return std::any_of(next.begin(), next.end(), known) ||
         (!parts.empty() && std::all_of(parts.begin(), parts.end(), known));
}

// A wait counts for the next phase of its parity if it is known that the one before is complete.
// Each such step may teach other waits something, so repeat until nothing changes.
void Graph::pass_phases() {
  for (int event = 0; event < count_; ++event) {
    if (events_[event].action != Action::kWait) continue;
    passed_[event] = -1;
    if (events_[event].phase % 2 == 0) pass_phase(event, 0);
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const auto& [wait, passed] : passed_) {
      const int between = passed + 1;
      if (events_[wait].place.memory == Place::kHardware || !knows_complete(wait, between))
        continue;
      pass_phase(wait, between);
      pass_phase(wait, between + 1);
      changed = true;
    }
  }
}

// Whether one or more edges lead from `from` to `to`.
bool Graph::path(int from, int to, Strength strength) {
  std::vector<char>& reached = reached_[{from, strength}];
  if (!reached.empty()) return reached[to] != 0;
  reached.resize(edges_.size());
  for (std::vector<int> open{from}; !open.empty();) {
    const int node = open.back();
    open.pop_back();
    for (const Edge& edge : edges_[node]) {
      if (edge.strength < strength || reached[edge.to] != 0) continue;
      reached[edge.to] = 1;
      open.push_back(edge.to);
    }
  }
  return reached[to] != 0;
}

}  // namespace gpusim::ref::ordering
