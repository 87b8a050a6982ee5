// Graphs that are captured from streams.
#include <fmt/format.h>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {

void add_captured(Stream& stream, Job job, bool overlaps) {
  Graph& graph = *stream.capture.graph;
  require(!graph.is_broken, kCaptureInvalidated);
  graph.nodes.push_back(
      {std::move(job), std::exchange(stream.capture.after, {graph.nodes.size()}), overlaps});
}

extern "C" {

Result cuStreamBeginCapture_v2(Handle stream, int /*mode*/) {
  return in_context([&](Driver& driver) {
    Stream& found = stream_at(driver, stream);
    require(found.order.kind != gpusim::Stream::Kind::kLegacy, kCaptureUnsupported);
    require(!found.capture.is_open(), kIllegalState);
    found.capture = {std::make_shared<Graph>(
        Graph{.name = fmt::format("graph {}", ++driver.graphs_made), .origin = &found})};
  });
}

Result cuStreamIsCapturing(Handle stream, int* status) {
  return in_context([&](Driver& driver) {
    const CapturePoint& capture = stream_at(driver, stream).capture;
    given(status) = !capture.is_open() ? 0 : capture.graph->is_broken ? 2 : 1;
  });
}

Result cuStreamEndCapture(Handle stream, Handle* graph) {
  return in_context([&](Driver& driver) {
    const Stream& found = stream_at(driver, stream);
    require(found.capture.is_open(), kIllegalState);
    Graph& captured = *found.capture.graph;
    require(captured.origin == &found, kCaptureUnmatched);
    captured.origin = nullptr;
    given(graph) = nullptr;
    require(!captured.is_broken, kCaptureInvalidated);
    *graph = &driver.graphs.add(captured);
  });
}

Result cuGraphInstantiateWithFlags(Handle* executable, Handle graph, std::uint64_t /*flags*/) {
  return in_context(
      [&](Driver& driver) { given(executable) = &driver.graphs.add(driver.graphs.at(graph)); });
}

Result cuGraphLaunch(Handle executable, Handle stream) {
  return in_context([&](Driver& driver) {
    const Graph& graph = driver.graphs.at(executable);
    gpusim::Stream& order = stream_at(driver, stream).order;
    const TaskPtr start = driver.queue.add(order, {});
    std::vector<Dependency> tasks;
    for (Graph::Node node : graph.nodes) {
      std::vector<Dependency> after{{start}};
      for (const std::size_t index : node.after)
        after.push_back({tasks[index].task, node.overlaps});
      node.job.about.stream = graph.name;
      node.job.about.is_node = true;
      tasks.push_back({driver.queue.add(std::move(node.job), std::move(after))});
    }
    driver.queue.submit(order, {}, std::move(tasks));
  });
}

Result cuGraphDestroy(Handle graph) {
  return in_context([&](Driver& driver) { driver.graphs.remove(graph); });
}

Result cuGraphExecDestroy(Handle executable) { return cuGraphDestroy(executable); }
}

}  // namespace gpusim::cuda
