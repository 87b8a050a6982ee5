// Stream captures, and the calls that they forbid.
#include <fmt/format.h>

#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/queue/host_call.h"

namespace gpusim::cuda {
namespace {

enum CaptureStatus { kNotCapturing, kCapturing, kInvalidated };

CaptureMode capture_mode(int mode) {
  require(mode >= 0 && mode <= static_cast<int>(CaptureMode::kRelaxed));
  return static_cast<CaptureMode>(mode);
}

void invalidate(const Driver& driver, StreamCapture& capture, Result cause) {
  if (std::exchange(capture.is_broken, true)) return;
  driver.remark(fmt::format("a stream capture was invalidated at {}, with {}",
                            place_of_call(host_call_here()()),
                            gpusim_runtime_error_text(cause, true)));
}

void refuse_if_any(const Driver& driver, Result result,
                   const std::function<bool(const StreamCapture&)>& is_hurt) {
  bool has_hurt = false;
  for (const std::shared_ptr<StreamCapture>& capture : driver.captures) {
    if (!is_hurt(*capture)) continue;
    invalidate(driver, *capture, result);
    has_hurt = true;
  }
  require(!has_hurt, result);
}

bool has_stream_on(const StreamCapture& capture, unsigned gpu, bool only_blocking) {
  const auto found = capture.devices.find(gpu);
  return found != capture.devices.end() && (found->second || !only_blocking);
}

/// A question about the legacy stream is refused as work there is, but harms no capture.
Stream& stream_in_question(Driver& driver, Handle stream) {
  const unsigned gpu = driver.current_device();
  require(!is_legacy_stream(stream) ||
              std::ranges::none_of(driver.captures,
                                   [&](const auto& one) { return has_stream_on(*one, gpu, true); }),
          kCaptureImplicit);
  return stream_at(driver, stream);
}

void begin_capture(Driver& driver, Handle stream, std::shared_ptr<Graph> graph,
                   std::span<const Edge> before, int mode) {
  require(!is_legacy_stream(stream), kCaptureUnsupported);
  Stream& found = stream_at(driver, stream);
  const CaptureMode checked = capture_mode(mode);
  require(!found.capture.is_open() && !graph->is_being_captured, kIllegalState);
  require(graph->accepts(NodeWork::Kind::kLaunch, before));
  graph->is_being_captured = true;
  driver.captures.push_back(std::make_shared<StreamCapture>(
      StreamCapture{std::move(graph), &found.order, checked, ++driver.captures_made}));
  found.capture.join(found.order, {driver.captures.back(), {before.begin(), before.end()}});
}

}  // namespace

void break_capture(const Driver& driver, StreamCapture& capture, Result result) {
  invalidate(driver, capture, result);
  throw Refusal{result};
}

void refuse_if_capturing(const Driver& driver, const Stream& stream) {
  if (stream.capture.is_open()) break_capture(driver, *stream.capture.capture, kCaptureUnsupported);
}

void refuse_if_unsafe(Driver& driver) {
  refuse_if_any(driver, kCaptureUnsupported, [&](const StreamCapture& capture) {
    return capture.forbids_unsafe_calls(driver.thread().capture_mode);
  });
}

void refuse_to_await_captures(const Driver& driver, unsigned gpu, bool only_blocking) {
  refuse_if_any(
      driver, only_blocking ? kCaptureImplicit : kCaptureUnsupported,
      [&](const StreamCapture& capture) { return has_stream_on(capture, gpu, only_blocking); });
}

void abandon_captures(Driver& driver, const std::function<bool(const StreamCapture&)>& test) {
  std::erase_if(driver.captures, [&](const std::shared_ptr<StreamCapture>& capture) {
    if (!test(*capture)) return false;
    std::exchange(capture->graph, nullptr)->is_being_captured = false;
    return true;
  });
}

bool capture_node(Driver& driver, Handle stream, NodeParameters& parameters,
                  const NodeAttributes& attributes, bool overlaps) {
  Stream& found = stream_at(driver, stream);
  if (!found.capture.is_open()) return false;
  StreamCapture& capture = *found.capture.capture;
  require(!capture.is_broken, kCaptureInvalidated);
  try {
    found.capture.add(node_work(driver, *capture.graph, found.order.device, parameters, attributes),
                      overlaps);
  } catch (const Refusal& refusal) {
    if (parameters.type == NodeType::kKernel) invalidate(driver, capture, refusal.result);
    throw;
  }
  return true;
}

extern "C" {

Result cuStreamBeginCapture_v2(Handle stream, int mode) {
  return in_context(
      [&](Driver& driver) { begin_capture(driver, stream, std::make_shared<Graph>(), {}, mode); });
}

Result cuStreamBeginCaptureToGraph(Handle stream, Handle graph, const Handle* before,
                                   const EdgeData* data, std::size_t count, int mode) {
  return in_context([&](Driver& driver) {
    begin_capture(driver, stream, graph_at(graph).shared_from_this(),
                  edges_from(before, data, count), mode);
  });
}

Result cuStreamEndCapture(Handle stream, Handle* graph) {
  return in_context([&](Driver& driver) {
    offer(graph, nullptr);
    const Stream& found = stream_in_question(driver, stream);
    require(found.capture.is_open(), kIllegalState);
    StreamCapture& capture = *found.capture.capture;
    if (capture.origin != &found.order) break_capture(driver, capture, kCaptureUnmatched);
    const std::shared_ptr<Graph> made = capture.graph;
    abandon_captures(driver, [&](const StreamCapture& one) { return &one == &capture; });
    require(capture.mode == CaptureMode::kRelaxed || capture.thread == std::this_thread::get_id(),
            kCaptureWrongThread);
    require(!capture.is_broken, kCaptureInvalidated);
    require(found.capture.is_joined(), kCaptureUnjoined);
    // A graph that the program has given already has an owner.
    if (made.use_count() == 1 && graph != nullptr) driver.graphs.insert(made);
    offer(graph, made.get());
  });
}

Result cuStreamGetCaptureInfo_v3(Handle stream, int* status, std::uint64_t* id, Handle* graph,
                                 const Handle** before, const EdgeData** data, std::size_t* count) {
  return in_context([&](Driver& driver) {
    Stream& found = stream_in_question(driver, stream);
    const CapturePoint& point = found.capture;
    require(data == nullptr || before != nullptr);
    given(status) = !point.is_open()           ? kNotCapturing
                    : point.capture->is_broken ? kInvalidated
                                               : kCapturing;
    if (*status != kCapturing) return;
    offer(id, point.capture->id);
    offer(graph, point.capture->graph.get());
    offer(count, point.before.size());
    if (before == nullptr) return;
    require(data != nullptr || std::ranges::all_of(point.before, &Edge::is_plain), kLossyQuery);
    found.listed_nodes.clear();
    found.listed_edges.clear();
    for (const Edge& edge : point.before) {
      found.listed_nodes.push_back(edge.node);
      found.listed_edges.push_back(data_of(edge));
    }
    *before = found.listed_nodes.data();
    offer(data, found.listed_edges.data());
  });
}

Result cuStreamGetCaptureInfo_v2(Handle stream, int* status, std::uint64_t* id, Handle* graph,
                                 const Handle** before, std::size_t* count) {
  return cuStreamGetCaptureInfo_v3(stream, status, id, graph, before, nullptr, count);
}
Result cuStreamGetCaptureInfo(Handle stream, int* status, std::uint64_t* id) {
  return cuStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}
Result cuStreamIsCapturing(Handle stream, int* status) {
  return cuStreamGetCaptureInfo(stream, status, nullptr);
}

Result cuStreamUpdateCaptureDependencies_v2(Handle stream, const Handle* before,
                                            const EdgeData* data, std::size_t count,
                                            unsigned flags) {
  return in_context([&](Driver& driver) {
    constexpr unsigned kReplaces = 1;
    CapturePoint& point = stream_in_question(driver, stream).capture;
    require(flags <= kReplaces);
    require(point.is_open(), kIllegalState);
    require(!point.capture->is_broken, kCaptureInvalidated);
    const std::vector<Edge> edges = edges_from(before, data, count);
    for (const Edge& edge : edges)
      require(point.capture->graph->accepts(NodeWork::Kind::kLaunch, {&edge, 1}));
    point.follow(edges, flags == kReplaces);
  });
}

Result cuStreamUpdateCaptureDependencies(Handle stream, const Handle* before, std::size_t count,
                                         unsigned flags) {
  return cuStreamUpdateCaptureDependencies_v2(stream, before, nullptr, count, flags);
}

Result cuThreadExchangeStreamCaptureMode(int* mode) {
  return at_any_time([&](Driver& driver) {
    const CaptureMode wanted = capture_mode(given(mode));
    *mode = static_cast<int>(std::exchange(driver.thread().capture_mode, wanted));
  });
}
}

}  // namespace gpusim::cuda
