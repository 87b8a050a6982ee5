// A graph as it was when the program instantiated it, and its launches.
#pragma once

#include <unordered_map>

#include "sim/runtime/queue/graph.h"

namespace gpusim {

class Executable {
 public:
  /// Why an update was refused. The nodes are the newer graph's.
  struct Misfit {
    /// Numbered as CUDA and HIP do.
    enum class Kind : std::uint8_t { kTopology = 2, kNodeKind, kParameters = 5, kAttributes = 8 };

    Kind kind;
    GraphNode* node = nullptr;
    GraphNode* from = nullptr;  ///< If it is one edge that differs.
  };

  static bool has_cycle(const Graph& graph);
  /// The graph must have no cycle. `name` is for reports.
  Executable(Graph& graph, std::string name);

  /// Its own node for one of the graph that it was made from, or of a child. Null if it has none.
  GraphNode* node_for(const GraphNode& original) const;
  /// The work of its nodes that allocate and free, in an order that the edges allow.
  std::vector<const NodeWork*> memory_work() const;

  /// These take all the new work or none of it. Nodes stay enabled or disabled.
  std::optional<Misfit> update(Graph& newer);
  static std::optional<Misfit> update(GraphNode& own, const NodeWork& newer);

  /// Adds its tasks, after the stream's work and its own last launch. `first` comes before them.
  void launch(Queue& queue, Stream& stream, std::vector<Job> first = {});

 private:
  /// A node, or the start or the end of a graph.
  struct Step {
    const GraphNode* node = nullptr;
    std::vector<std::pair<std::size_t, Edge>> before;  // Earlier steps.
  };

  /// Returns the step that ends the graph.
  std::size_t add_steps(const Graph& graph, std::size_t start);
  void take_memory_of(Graph& graph);

  std::string name_;
  std::shared_ptr<Graph> graph_;
  std::vector<Step> steps_;
  std::unordered_map<std::uint64_t, GraphNode*> by_original_;
  std::shared_ptr<const void> instance_;
  TaskPtr last_launch_;
};

}  // namespace gpusim
