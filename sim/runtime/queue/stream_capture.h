// Streams whose work goes into a graph, and the events that lead from one to another.
#pragma once

#include <thread>

#include "sim/runtime/queue/graph.h"

namespace gpusim {

/// Which threads may not make the calls that a replay would leave out, such as an allocation.
enum class CaptureMode : std::uint8_t { kGlobal, kThreadLocal, kRelaxed };

struct StreamCapture {
  /// Whether it forbids such a call to the calling thread, which is in `own` mode.
  bool forbids_unsafe_calls(CaptureMode own) const;

  std::shared_ptr<Graph> graph;  ///< Null once it has ended.
  const Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::kGlobal;
  std::uint64_t id = 0;
  std::thread::id thread = std::this_thread::get_id();
  bool is_broken = false;  ///< Something was called that cannot be captured.
  /// The devices of its streams. True where one is blocking, and so shuts out the legacy stream.
  std::map<unsigned, bool> devices;
  /// The nodes that must lead to the origin's end.
  std::set<const GraphNode*> branches;
};

/// A stream's or an event's place in a capture.
struct CapturePoint {
  bool is_open() const { return capture && capture->graph; }

  /// The stream enters `other`'s capture if it is in none, and its next node will follow `other`.
  void join(const Stream& stream, const CapturePoint& other);
  /// Its next node will follow these too, or with `replaces`, only these.
  void follow(std::span<const Edge> edges, bool replaces = false);
  /// With `overlaps`, the node is a dependent launch.
  GraphNode& add(NodeWork work, bool overlaps = false);
  /// Whether every other stream's work has been waited for here.
  bool is_joined() const;

  std::shared_ptr<StreamCapture> capture;
  std::vector<Edge> before;  ///< For the next node.
};

/// Where an event was last recorded: after a task, or in a capture.
struct Event {
  TaskPtr record;
  bool is_early = false;  ///< It fires before the end of that task, which is a launch.
  CapturePoint place;
};

}  // namespace gpusim
