// Giving an executable graph the work of another with the same edges.
//
// Nodes are paired as CUDA pairs them: those that nothing follows in the order of their making, and
// the others by walking back along each pair's edges, in the order that those were added.
#include "sim/runtime/queue/executable.h"

namespace gpusim {
namespace {

using Misfit = Executable::Misfit;

std::vector<GraphNode*> last_nodes(const Graph& graph) {
  std::vector<GraphNode*> nodes;
  for (const auto& node : graph.nodes()) {
    if (node->after.empty()) nodes.push_back(node.get());
  }
  return nodes;
}

/// Collects the changes, so that none is made unless all can be.
class UpdatePlan {
 public:
  std::optional<Misfit> match(Graph& own, const Graph& newer) {
    if (own.nodes().size() != newer.nodes().size()) return Misfit{Misfit::Kind::kTopology};
    graphs_.emplace_back(&own, &newer);
    std::vector<std::pair<GraphNode*, GraphNode*>> pairs;
    std::unordered_map<const GraphNode*, const GraphNode*> partners;  // Both ways.
    const auto pair_up = [&](GraphNode* mine, GraphNode* theirs) {
      if (partners.contains(mine) || partners.contains(theirs)) return partners[mine] == theirs;
      partners[mine] = theirs;
      partners[theirs] = mine;
      pairs.emplace_back(mine, theirs);
      return true;
    };
    const std::vector<GraphNode*> own_last = last_nodes(own);
    const std::vector<GraphNode*> new_last = last_nodes(newer);
    if (own_last.size() != new_last.size())
      return Misfit{Misfit::Kind::kTopology, new_last.empty() ? nullptr : new_last.back()};
    for (std::size_t i = 0; i < own_last.size(); ++i) pair_up(own_last[i], new_last[i]);

    // The list grows on the way.
    for (std::size_t next = 0; next < pairs.size();) {
      const auto [mine, theirs] = pairs[next++];
      if (mine->before.size() != theirs->before.size())
        return Misfit{Misfit::Kind::kTopology, theirs};
      for (std::size_t i = 0; i < mine->before.size(); ++i) {
        const Edge& one = mine->before[i];
        const Edge& other = theirs->before[i];
        if (one.port != other.port || one.is_programmatic != other.is_programmatic ||
            !pair_up(one.node, other.node)) {
          return Misfit{Misfit::Kind::kTopology, theirs, other.node};
        }
      }
      if (std::optional<Misfit> misfit = match(*mine, theirs->work)) {
        if (misfit->node == nullptr) misfit->node = theirs;
        return misfit;
      }
    }
    return std::nullopt;
  }

  std::optional<Misfit> match(GraphNode& own, const NodeWork& newer) {
    const NodeWork& old = own.work;
    if (old.kind != newer.kind) return Misfit{Misfit::Kind::kNodeKind};
    if (old.shape != newer.shape) return Misfit{Misfit::Kind::kParameters};
    if (old.is_cooperative != newer.is_cooperative) return Misfit{Misfit::Kind::kAttributes};
    if (old.child) return match(*old.child, *newer.child);
    nodes_.emplace_back(&own, &newer);
    return std::nullopt;
  }

  void apply() const {
    for (const auto& [own, newer] : nodes_) own->work = *newer;
    for (const auto& [own, newer] : graphs_) own->held = newer->held;
  }

 private:
  std::vector<std::pair<GraphNode*, const NodeWork*>> nodes_;
  std::vector<std::pair<Graph*, const Graph*>> graphs_;
};

}  // namespace

std::optional<Misfit> Executable::update(Graph& newer) {
  UpdatePlan plan;
  if (const std::optional<Misfit> misfit = plan.match(*graph_, newer)) return misfit;
  plan.apply();
  take_memory_of(newer);
  return std::nullopt;
}

std::optional<Misfit> Executable::update(GraphNode& own, const NodeWork& newer) {
  UpdatePlan plan;
  const std::optional<Misfit> misfit = plan.match(own, newer);
  if (!misfit) plan.apply();
  return misfit;
}

}  // namespace gpusim
