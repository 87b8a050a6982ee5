#include "sim/runtime/queue/graph.h"

#include <algorithm>
#include <unordered_map>

namespace gpusim {
namespace {

std::uint64_t next_graph_id() {
  static std::uint64_t made = 0;
  return ++made;
}

bool suits(const Edge& from, NodeWork::Kind to) {
  if (from.is_plain()) return true;
  if (from.node->work.kind != NodeWork::Kind::kLaunch) return false;
  return from.is_programmatic ? from.port != Edge::Port::kEnd && to == NodeWork::Kind::kLaunch
                              : from.port == Edge::Port::kStart;
}

void link(const Edge& from, GraphNode& to) {
  to.before.push_back(from);
  from.node->after.push_back(from.leading_to(&to));
}

void drop_edge(std::vector<Edge>& edges, const GraphNode& node) {
  std::erase_if(edges, [&](const Edge& edge) { return edge.node == &node; });
}

}  // namespace

GraphNode::GraphNode(Graph& graph, NodeWork work)
    : Known(this), graph(graph), work(std::move(work)), id(next_graph_id()) {}

bool GraphNode::follows(const GraphNode& other) const {
  return std::ranges::any_of(before, [&](const Edge& edge) { return edge.node == &other; });
}

Graph::Graph() : Known(this), id_(next_graph_id()) {}

bool Graph::accepts(NodeWork::Kind kind, std::span<const Edge> before) const {
  std::unordered_set<const GraphNode*> seen;
  return std::ranges::all_of(before, [&](const Edge& edge) {
    return &edge.node->graph == this && suits(edge, kind) && seen.insert(edge.node).second;
  });
}

GraphNode& Graph::add(NodeWork work, std::span<const Edge> before) {
  GraphNode& node = *nodes_.emplace_back(std::make_unique<GraphNode>(*this, std::move(work)));
  for (const Edge& edge : before) link(edge, node);
  return node;
}

void Graph::remove(GraphNode& node) {
  for (const Edge& edge : node.before) drop_edge(edge.node->after, node);
  for (const Edge& edge : node.after) drop_edge(edge.node->before, node);
  std::erase_if(nodes_, [address = &node](const auto& each) { return each.get() == address; });
}

bool Graph::connect(const Edge& from, GraphNode& to) {
  if (&to.graph != this || from.node == &to || to.follows(*from.node) ||
      !accepts(to.work.kind, {&from, 1})) {
    return false;
  }
  link(from, to);
  return true;
}

bool Graph::disconnect(GraphNode& from, GraphNode& to) {
  if (&to.graph != this || !to.follows(from)) return false;
  drop_edge(from.after, to);
  drop_edge(to.before, from);
  return true;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->held = held;
  std::unordered_map<const GraphNode*, GraphNode*> twins;
  for (const auto& node : nodes_) {
    GraphNode& twin = copy->add(node->work, {});
    twin.original = node->id;
    if (twin.work.child) twin.work.child = twin.work.child->clone();
    twins[node.get()] = &twin;
  }
  for (const auto& node : nodes_) {
    for (const Edge& edge : node->before)
      link(edge.leading_to(twins[edge.node]), *twins[node.get()]);
  }
  return copy;
}

bool Graph::has_node(const std::function<bool(const GraphNode&)>& test) const {
  return std::ranges::any_of(nodes_, [&](const auto& node) {
    return test(*node) || (node->work.child && node->work.child->has_node(test));
  });
}

bool Graph::has_memory() const {
  return has_node([](const GraphNode& node) { return node.work.memory != nullptr; });
}

std::vector<GraphNode*> Graph::in_order() const {
  std::vector<GraphNode*> order;
  for (const auto& node : nodes_) {
    if (node->before.empty()) order.push_back(node.get());
  }
  std::unordered_map<const GraphNode*, std::size_t> met;
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const Edge& edge : order[next]->after) {
      if (++met[edge.node] == edge.node->before.size()) order.push_back(edge.node);
    }
  }
  return order;
}

}  // namespace gpusim
