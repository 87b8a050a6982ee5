// The order between events: one edge for each rule of docs/checks.md, and plain reachability.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "ref/ordering_event.h"

namespace gpusim::ref::ordering {

/// What an edge says of the accesses before it. A path says as much as its weakest edge.
enum class Strength {
  kHeard,  ///< Nothing, unless they were flushed beforehand. A relaxed flag says this much.
  kOver,
  kPublished,
};

/// Events are named by their index in the execution.
class Graph {
 public:
  /// With `as_compiled`, a lane also releases what the lanes that it has met did before.
  Graph(const Execution& events, bool as_compiled);

  /// Whether `first` has finished when `second` starts.
  bool before(int first, int second, Strength strength);
  /// Whether `second` is after `first` only because an atomic that adds blindly has come after it.
  bool before_by_chance(int first, int second, Strength strength);
  /// Whether a fence or a release has flushed `first`, and `second` has heard of that. This is
  /// order enough between strong accesses, which need no acquire.
  bool flushed_before(int first, int second);
  /// Whether any path, however weak, leads from `first` to `second`.
  bool heard_before(int first, int second) { return path(first, second, Strength::kHeard); }
  /// The next event of the same thread.
  int next(int event) const { return next_[event]; }

 private:
  struct Edge {
    int to = 0;
    Strength strength = Strength::kPublished;
  };

  /// A copy starts at its place in program order, and ends at a node that no edge enters: its
  /// completion publishes nothing else that its thread wrote.
  int end_of(int event) const { return events_[event].is_copy() ? count_ + event : event; }
  std::vector<int> earlier_in_thread(int event) const;
  std::vector<int> later_in_thread(int event) const;
  std::vector<int> release_heads(int write) const;
  std::vector<int> acquire_tails(int read) const;
  std::vector<int> writes_before(int read) const;
  std::vector<int> contributions(const Place& barrier, int phase) const;
  bool knows_complete(int wait, int phase);

  void add_edge(int from, int to, Strength strength = Strength::kPublished);
  void add_acquired(int from, int to, Strength strength = Strength::kPublished);
  void synchronize(int write, int read);
  void observe(int read);
  void acquire(int read);
  void complete_groups(int wait);
  void find_partners(int meeting);
  void share(int from, int to, Strength strength);
  void pass_phase(int wait, int phase);
  void pass_phases();
  bool path(int from, int to, Strength strength);

  const Execution& events_;
  bool as_compiled_;
  int count_;
  std::map<int, std::vector<int>> partners_;  // For each lane at a meeting, the others.
  std::vector<std::vector<Edge>> edges_;
  std::set<std::tuple<int, int, Strength>> shared_;  // The edges that share() has added.
  std::vector<int> previous_;                        // In the same thread, or -1.
  std::vector<int> next_;
  std::vector<std::vector<int>> observers_;  // The reads that saw each write, or a later one.
  // Releases, each with the event from which its effect spreads: a fence for the whole GPU with
  // itself, and any release with the relaxed reads that saw it.
  std::vector<std::pair<int, int>> flushes_;
  std::map<int, int> passed_;  // The latest phase that each wait counts for.
  std::map<std::pair<int, Strength>, std::vector<char>> reached_;  // Searches made so far.
};

}  // namespace gpusim::ref::ordering
