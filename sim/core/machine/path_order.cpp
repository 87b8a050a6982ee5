#include "sim/core/machine/path_order.h"

#include <utility>

namespace gpusim {
namespace {

// Splits the graph into strongly connected components in topological order (Kosaraju), then does
// the same within each loop, with the edges back to its head removed.
class Orderer {
 public:
  explicit Orderer(const FlowGraph& successors)
      : successors_(successors), predecessors_(successors.size()), region_(successors.size(), 0) {
    for (std::uint32_t from = 0; from < successors.size(); ++from) {
      for (const std::uint32_t to : successors[from]) predecessors_[to].push_back(from);
    }
  }

  std::vector<std::uint32_t> order() {
    std::vector<std::uint32_t> ordered;
    // Each level of nesting costs a pass over its blocks, so deeper loops get reverse postorder.
    constexpr unsigned kDeepest = 256;
    // The head and depth of each region still to order, the next one last.
    std::vector<std::pair<std::uint32_t, unsigned>> regions{{0, 0}};
    while (!regions.empty()) {
      const auto [head, depth] = regions.back();
      regions.pop_back();
      if (depth == kDeepest) {
        const std::vector<std::uint32_t> postorder = claim(successors_, head, region_[head]);
        ordered.insert(ordered.end(), postorder.rbegin(), postorder.rend());
        continue;
      }
      ordered.push_back(head);
      const std::vector<std::uint32_t> inner = components_after(head);
      for (auto each = inner.rbegin(); each != inner.rend(); ++each) {
        regions.emplace_back(*each, depth + 1);
      }
    }
    return ordered;
  }

 private:
  // Moves what `start` reaches within region `from` into a new region. Returns it in postorder.
  std::vector<std::uint32_t> claim(const FlowGraph& edges, std::uint32_t start,
                                   std::uint32_t from) {
    const std::uint32_t to = ++regions_;
    std::vector<std::uint32_t> postorder;
    std::vector<std::pair<std::uint32_t, std::size_t>> stack{{start, 0}};
    region_[start] = to;
    while (!stack.empty()) {
      const std::uint32_t node = stack.back().first;
      const std::size_t edge = stack.back().second++;
      if (edge == edges[node].size()) {
        postorder.push_back(node);
        stack.pop_back();
      } else if (const std::uint32_t next = edges[node][edge]; region_[next] == from) {
        region_[next] = to;
        stack.emplace_back(next, 0);
      }
    }
    return postorder;
  }

  // The first node of each component of `head`'s region, once `head` is taken out.
  std::vector<std::uint32_t> components_after(std::uint32_t head) {
    const std::vector<std::uint32_t> postorder = claim(successors_, head, region_[head]);
    const std::uint32_t rest = std::exchange(region_[head], ~std::uint32_t{0});
    std::vector<std::uint32_t> heads;
    for (auto node = postorder.rbegin(); node != postorder.rend(); ++node) {
      if (region_[*node] != rest) continue;
      claim(predecessors_, *node, rest);
      heads.push_back(*node);
    }
    return heads;
  }

  const FlowGraph& successors_;
  FlowGraph predecessors_;
  std::vector<std::uint32_t> region_;
  std::uint32_t regions_ = 0;
};

}  // namespace

std::vector<std::uint32_t> order_blocks(const FlowGraph& successors) {
  return Orderer(successors).order();
}

}  // namespace gpusim
