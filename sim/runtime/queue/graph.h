// Work that is described once, as nodes and edges, and launched many times.
//
//   const auto graph = std::make_shared<Graph>();
//   GraphNode& first = graph->add(copy, {});
//   graph->add(launch, {{&first}});
//   Executable(*graph, "graph 1").launch(queue, stream);
//
// Only the edges order a graph's nodes, so the queue's checks find one that is missing.
#pragma once

#include <any>

#include "sim/runtime/queue/graph_memory.h"
#include "sim/runtime/queue/known.h"
#include "sim/runtime/queue/queue.h"

namespace gpusim {

class Graph;
struct GraphNode;
struct Event;

/// What a node does.
struct NodeWork {
  /// Numbered as CUDA and HIP do.
  enum class Kind : std::uint8_t {
    kLaunch,
    kCopy,
    kFill,
    kHostFunction,
    kChild,
    kEmpty,
    kEventWait,
    kEventRecord,
    kAllocation = 10,
    kFree,
    kValues,  ///< It writes flags, or waits for them.
  };

  /// Work whose jobs are the same at each launch.
  static NodeWork repeating(std::vector<Job> jobs) {
    return {.jobs = [jobs = std::move(jobs)] { return jobs; }};
  }

  Kind kind = Kind::kEmpty;
  unsigned device = 0;
  /// Called at each launch. The jobs run one after the other.
  std::function<std::vector<Job>()> jobs;
  std::shared_ptr<Graph> child;
  std::shared_ptr<Event> event;
  std::shared_ptr<GraphAllocation> memory;

  // An update of an executable graph must leave these two as they are.
  std::vector<std::uint64_t> shape;
  bool is_cooperative = false;

  std::any parameters;  ///< As the program gave them, for the vendor's layer.
};

/// One end of an edge, seen from the other.
struct Edge {
  /// What the earlier node must have done. Any but kEnd is for launches.
  enum class Port : std::uint8_t { kEnd, kTrigger, kStart };

  GraphNode* node = nullptr;
  Port port = Port::kEnd;
  bool is_programmatic = false;  ///< The later launch can wait for the end of the earlier.

  bool is_plain() const { return port == Port::kEnd && !is_programmatic; }
  Edge leading_to(GraphNode* other) const { return {other, port, is_programmatic}; }
};

struct GraphNode : Known<GraphNode> {
  GraphNode(Graph& graph, NodeWork work);

  bool follows(const GraphNode& other) const;

  Graph& graph;
  NodeWork work;
  std::uint64_t id;
  std::uint64_t original = 0;  ///< The id of the node that it is a clone of.
  bool is_enabled = true;
  std::vector<Edge> before;
  std::vector<Edge> after;
};

class Graph : public Known<Graph>, public std::enable_shared_from_this<Graph> {
 public:
  Graph();

  std::uint64_t id() const { return id_; }
  /// In the order of their making.
  const std::vector<std::unique_ptr<GraphNode>>& nodes() const { return nodes_; }

  /// Whether these edges could lead to a new node of this kind.
  bool accepts(NodeWork::Kind kind, std::span<const Edge> before) const;
  GraphNode& add(NodeWork work, std::span<const Edge> before);
  void remove(GraphNode& node);
  /// Each returns false, and does nothing, if it makes no sense.
  bool connect(const Edge& from, GraphNode& to);
  bool disconnect(GraphNode& from, GraphNode& to);

  /// With clones of its children.
  std::shared_ptr<Graph> clone() const;
  /// Whether it or a child, at any depth, has such a node.
  bool has_node(const std::function<bool(const GraphNode&)>& test) const;
  /// Whether it has nodes that allocate or free.
  bool has_memory() const;
  /// Each node comes after those that it follows. Nodes in or after a cycle are left out.
  std::vector<GraphNode*> in_order() const;

  /// Objects that live as long as it, its clones and their launches do, and how often each is held.
  std::map<std::shared_ptr<void>, std::uint64_t> held;
  /// Alive while an executable graph has this one's memory nodes.
  std::weak_ptr<const void> instance;
  bool is_being_captured = false;

 private:
  std::uint64_t id_;
  std::vector<std::unique_ptr<GraphNode>> nodes_;
};

}  // namespace gpusim
