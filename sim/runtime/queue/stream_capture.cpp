#include "sim/runtime/queue/stream_capture.h"

#include <algorithm>

namespace gpusim {

bool StreamCapture::forbids_unsafe_calls(CaptureMode own) const {
  if (own == CaptureMode::kRelaxed || mode == CaptureMode::kRelaxed) return false;
  return thread == std::this_thread::get_id() ||
         (own == CaptureMode::kGlobal && mode == CaptureMode::kGlobal);
}

void CapturePoint::join(const Stream& stream, const CapturePoint& other) {
  if (!is_open()) *this = {other.capture};
  capture->devices[stream.device] |= stream.kind == Stream::Kind::kBlocking;
  follow(other.before);
}

void CapturePoint::follow(std::span<const Edge> edges, bool replaces) {
  if (replaces) {
    for (const Edge& edge : std::exchange(before, {})) capture->branches.erase(edge.node);
  }
  for (const Edge& edge : edges) {
    const auto same = std::ranges::find(before, edge.node, &Edge::node);
    if (same == before.end()) {
      before.push_back(edge);
    } else if (edge.is_plain()) {
      *same = edge;
    }
  }
}

GraphNode& CapturePoint::add(NodeWork work, bool overlaps) {
  for (Edge& edge : before) {
    if (overlaps && edge.is_plain() && edge.node->work.kind == NodeWork::Kind::kLaunch)
      edge = {edge.node, Edge::Port::kTrigger, true};
    if (!capture->graph->accepts(work.kind, {&edge, 1})) edge = {edge.node};
  }
  GraphNode& node = capture->graph->add(std::move(work), before);
  follow(std::array{Edge{&node}}, true);
  capture->branches.insert(&node);
  return node;
}

bool CapturePoint::is_joined() const {
  return std::ranges::all_of(capture->branches, [&](const GraphNode* node) {
    return !node->after.empty() || std::ranges::count(before, node, &Edge::node) != 0;
  });
}

}  // namespace gpusim
