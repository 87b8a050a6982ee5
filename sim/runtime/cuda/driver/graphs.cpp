// Graphs, their edges, and the lists of both.
#include "sim/runtime/cuda/driver/graphs.h"

#include <fmt/format.h>

#include <fstream>

namespace gpusim::cuda {
namespace {

Result about_graph(Handle graph, const std::function<void(Driver&, Graph&)>& call) {
  return after_init([&](Driver& driver) { call(driver, graph_at(graph)); });
}

Handle give_graph(Driver& driver, const std::shared_ptr<Graph>& graph) {
  driver.graphs.insert(graph);
  return graph.get();
}

/// With no list it only counts. Otherwise `count` is the room in the list, whose rest is cleared.
void list_edges(std::span<const Edge> edges, Handle* list, EdgeData* data, std::size_t* count) {
  const std::size_t room = given(count);
  require(list != nullptr ? room != 0 || edges.empty() : data == nullptr);
  if (list != nullptr) {
    edges = edges.first(std::min(room, edges.size()));
    require(data != nullptr || std::ranges::all_of(edges, &Edge::is_plain), kLossyQuery);
    for (std::size_t i = 0; i < room; ++i) {
      const Edge edge = i < edges.size() ? edges[i] : Edge{};
      list[i] = edge.node;
      if (data != nullptr) data[i] = data_of(edge);
    }
  }
  *count = edges.size();
}

Result list_nodes(Handle graph, bool only_roots, Handle* list, std::size_t* count) {
  return about_graph(graph, [&](Driver&, Graph& found) {
    std::vector<Edge> nodes;
    for (const auto& node : found.nodes()) {
      if (!only_roots || node->before.empty()) nodes.push_back({node.get()});
    }
    list_edges(nodes, list, nullptr, count);
  });
}

/// An allocation's place among the other nodes must not change.
void refuse_if_it_has_memory(const Graph& graph) { require(!graph.has_memory(), kNotSupported); }

void write_dot(std::ostream& out, const Graph& graph) {
  constexpr std::array kLabels{
      "kernel",     "memcpy",     "memset",           "host", "child graph",
      "empty",      "event wait", "event record",     "",     "",
      "allocation", "free",       "memory operations"};
  for (const auto& node : graph.nodes()) {
    out << fmt::format("n{} [label=\"{}\"];\n", node->id,
                       kLabels.at(static_cast<std::size_t>(node->work.kind)));
    for (const Edge& edge : node->before) {
      out << fmt::format("n{} -> n{}{};\n", edge.node->id, node->id,
                         edge.is_plain() ? "" : " [style=dashed]");
    }
    if (!node->work.child) continue;
    out << fmt::format("subgraph cluster{} {{\n", node->id);
    write_dot(out, *node->work.child);
    out << "}\n";
  }
}

}  // namespace

Graph& graph_at(Handle graph) { return given(Graph::find(graph)); }

GraphNode& node_at(Handle node) { return given(GraphNode::find(node)); }

std::vector<Edge> edges_from(const Handle* nodes, const EdgeData* data, std::size_t count) {
  require(nodes != nullptr || count == 0);
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < count; ++i) {
    const EdgeData one = data != nullptr ? data[i] : EdgeData{};
    const auto port = static_cast<Edge::Port>(one.from_port);
    require(port <= Edge::Port::kStart && one.to_port == 0 && one.type <= 1);
    edges.push_back({&node_at(nodes[i]), port, one.type == 1});
  }
  return edges;
}

EdgeData data_of(const Edge& edge) {
  return {static_cast<std::uint8_t>(edge.port), 0, edge.is_programmatic};
}

extern "C" {

Result cuGraphCreate(Handle* graph, unsigned flags) {
  return after_init([&](Driver& driver) {
    require(graph != nullptr && flags == 0);
    *graph = give_graph(driver, std::make_shared<Graph>());
  });
}

Result cuGraphClone(Handle* clone, Handle graph) {
  return about_graph(graph, [&](Driver& driver, Graph& found) {
    require(clone != nullptr);
    refuse_if_it_has_memory(found);
    *clone = give_graph(driver, found.clone());
  });
}

Result cuGraphDestroy(Handle graph) {
  return about_graph(graph, [](Driver& driver, Graph& found) {
    require(!found.is_being_captured, kIllegalState);
    require(driver.graphs.erase(found.shared_from_this()) != 0);
  });
}

Result cuGraphDestroyNode(Handle node) {
  return after_init([&](Driver&) {
    GraphNode& found = node_at(node);
    require(!found.graph.is_being_captured, kIllegalState);
    refuse_if_it_has_memory(found.graph);
    found.graph.remove(found);
  });
}

Result cuGraphNodeFindInClone(Handle* twin, Handle node, Handle clone) {
  return about_graph(clone, [&](Driver&, Graph& found) {
    const auto match = std::ranges::find(found.nodes(), node_at(node).id, &GraphNode::original);
    require(match != found.nodes().end());
    given(twin) = match->get();
  });
}

Result cuGraphNodeGetType(Handle node, NodeType* type) {
  return after_init([&](Driver&) { given(type) = static_cast<NodeType>(node_at(node).work.kind); });
}

Result cuGraphGetNodes(Handle graph, Handle* nodes, std::size_t* count) {
  return list_nodes(graph, false, nodes, count);
}

Result cuGraphGetRootNodes(Handle graph, Handle* nodes, std::size_t* count) {
  return list_nodes(graph, true, nodes, count);
}

Result cuGraphGetEdges_v2(Handle graph, Handle* from, Handle* to, EdgeData* data,
                          std::size_t* count) {
  return about_graph(graph, [&](Driver&, Graph& found) {
    require((from == nullptr) == (to == nullptr));
    std::vector<Edge> starts;
    std::vector<Edge> ends;
    for (const auto& node : found.nodes()) {
      starts.insert(starts.end(), node->after.size(), {node.get()});
      ends.insert(ends.end(), node->after.begin(), node->after.end());
    }
    std::size_t room = given(count);
    list_edges(ends, to, data, count);
    list_edges(starts, from, nullptr, &room);
  });
}

Result cuGraphNodeGetDependencies_v2(Handle node, Handle* nodes, EdgeData* data,
                                     std::size_t* count) {
  return after_init([&](Driver&) { list_edges(node_at(node).before, nodes, data, count); });
}

Result cuGraphNodeGetDependentNodes_v2(Handle node, Handle* nodes, EdgeData* data,
                                       std::size_t* count) {
  return after_init([&](Driver&) { list_edges(node_at(node).after, nodes, data, count); });
}

Result cuGraphAddDependencies_v2(Handle graph, const Handle* from, const Handle* to,
                                 const EdgeData* data, std::size_t count) {
  return about_graph(graph, [&](Driver&, Graph& found) {
    const std::vector<Edge> starts = edges_from(from, data, count);
    const std::vector<Edge> ends = edges_from(to, nullptr, count);
    for (std::size_t i = 0; i < count; ++i) require(found.connect(starts[i], *ends[i].node));
  });
}

Result cuGraphRemoveDependencies_v2(Handle graph, const Handle* from, const Handle* to,
                                    const EdgeData* data, std::size_t count) {
  return about_graph(graph, [&](Driver&, Graph& found) {
    const std::vector<Edge> starts = edges_from(from, data, count);
    const std::vector<Edge> ends = edges_from(to, nullptr, count);
    if (count != 0) refuse_if_it_has_memory(found);
    for (std::size_t i = 0; i < count; ++i)
      require(found.disconnect(*starts[i].node, *ends[i].node));
  });
}

Result cuGraphDebugDotPrint(Handle graph, const char* path, unsigned /*flags*/) {
  return about_graph(graph, [&](Driver&, Graph& found) {
    std::ofstream out(&given(path));
    out << "digraph dot {\n";
    write_dot(out, found);
    require(!(out << "}" << std::endl).fail(), kOperatingSystem);
  });
}

// The revisions from before edges had data.

Result cuGraphGetEdges(Handle graph, Handle* from, Handle* to, std::size_t* count) {
  return cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}
Result cuGraphNodeGetDependencies(Handle node, Handle* nodes, std::size_t* count) {
  return cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}
Result cuGraphNodeGetDependentNodes(Handle node, Handle* nodes, std::size_t* count) {
  return cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}
Result cuGraphAddDependencies(Handle graph, const Handle* from, const Handle* to,
                              std::size_t count) {
  return cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}
Result cuGraphRemoveDependencies(Handle graph, const Handle* from, const Handle* to,
                                 std::size_t count) {
  return cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}
}

}  // namespace gpusim::cuda
