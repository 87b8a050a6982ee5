// Events.
#include <fmt/format.h>
#include <unistd.h>

#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/queue/host_call.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kEventWithoutTiming = 2;
constexpr unsigned kEventFlags = 7;

/// A record or a wait that a capture makes a node of, in place of an edge.
constexpr unsigned kExternal = 1;

/// A record in a capture stands for no work, and means nothing once the capture has ended.
void refuse_if_captured(const gpusim::Event& event) {
  require(!event.place.capture, event.place.is_open() ? kCapturedEvent : kInvalidValue);
}

/// What the host would wait for.
std::vector<TaskPtr> records_of(Driver& driver, Handle handle) {
  const gpusim::Event& event = *driver.events.at(handle).state;
  if (event.place.is_open()) break_capture(driver, *event.place.capture, kCapturedEvent);
  refuse_if_captured(event);
  refuse_if_unsafe(driver);
  return event.record ? std::vector{event.record} : std::vector<TaskPtr>();
}

/// Returns whether `flags` ask for such a node.
bool capture_external(Driver& driver, Handle stream, NodeType type, Handle event, unsigned flags) {
  require(flags <= kExternal);
  if (flags == 0) return false;
  driver.events.at(event);
  require(capture_node(driver, stream, type, event), kIllegalState);
  return true;
}

void wait_for_captured(Driver& driver, Handle stream, const CapturePoint& place) {
  if (is_legacy_stream(stream)) break_capture(driver, *place.capture, kCaptureImplicit);
  Stream& found = stream_at(driver, stream);
  if (found.capture.is_open() && found.capture.capture != place.capture) {
    place.capture->is_broken = true;
    break_capture(driver, *found.capture.capture, kCaptureMerge);
  }
  require(!place.capture->is_broken, kCaptureInvalidated);
  found.capture.join(found.order, place);
}

// A GPU may not have got so far, so the first answer is that it has not. That is an error unless
// the program is ready for it, and asks again.
void refuse_early_question(Driver& driver, Event& event) {
  static std::uint64_t questions = 0;
  event.early_question = fmt::format("{}: time {}", getpid(), ++questions);
  event.questioned = event.state->record;
  const auto [code, kind] = std::pair("early-elapsed-time", FindingKind::kRace);
  const Finding finding{
      .kind = kind,
      .message = "the time of an event is asked for, but the host has not waited for the event",
      .sites = {host_call_here()()},
      .code = code,
      .help = as_clause(require_code(code).repair)};
  exec::append_entry(driver.session,
                     {exec::Entry::Kind::kUnread, event.early_question, {.findings = {finding}}});
  throw Refusal{kNotReady};
}

}  // namespace

void record_event(Driver& driver, Handle event, Handle stream, Edge::Port port) {
  const Stream& found = stream_at(driver, stream);
  const Event& recorded = driver.events.at(event);
  require(recorded.device == found.order.device, kInvalidHandle);
  if (!found.capture.is_open()) {
    *recorded.state = {driver.submit(stream, {}), port != Edge::Port::kEnd};
    return;
  }
  require(!found.capture.capture->is_broken, kCaptureInvalidated);
  *recorded.state = {.place = found.capture};
  if (port == Edge::Port::kEnd) return;
  for (Edge& edge : recorded.state->place.before)
    edge = {edge.node, port, port == Edge::Port::kTrigger};
}

extern "C" {

Result cuEventCreate(Handle* event, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(event != nullptr && flags <= kEventFlags);
    *event = &driver.events.add({flags, driver.current_device()});
  });
}

Result cuEventDestroy_v2(Handle event) {
  return in_context([&](Driver& driver) { driver.events.remove(event); });
}

Result cuEventRecordWithFlags(Handle event, Handle stream, unsigned flags) {
  return in_context([&](Driver& driver) {
    if (!capture_external(driver, stream, NodeType::kEventRecord, event, flags))
      record_event(driver, event, stream);
  });
}

Result cuEventRecord(Handle event, Handle stream) {
  return cuEventRecordWithFlags(event, stream, 0);
}

Result cuStreamWaitEvent(Handle stream, Handle event, unsigned flags) {
  return in_context([&](Driver& driver) {
    if (capture_external(driver, stream, NodeType::kEventWait, event, flags)) return;
    const gpusim::Event& awaited = *driver.events.at(event).state;
    if (awaited.place.is_open()) return wait_for_captured(driver, stream, awaited.place);
    Stream& found = stream_at(driver, stream);
    if (found.capture.is_open()) {
      if (!awaited.record && !awaited.place.capture) return;
      break_capture(driver, *found.capture.capture,
                    awaited.record ? kCaptureIsolation : kInvalidValue);
    }
    refuse_if_captured(awaited);
    if (awaited.is_early) return found.early_events.push_back(awaited.record);
    driver.queue.submit(found.order, {}, {{awaited.record}});
  });
}

Result cuEventSynchronize(Handle event) {
  return in_context([&](Driver& driver) { driver.synchronize(records_of(driver, event)); });
}

Result cuEventQuery(Handle event) {
  return in_context([&](Driver& driver) {
    const std::vector<TaskPtr> records = records_of(driver, event);
    require(driver.queue.query(records), kNotReady);
    driver.synchronize(records);
  });
}

Result cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return in_context([&](Driver& driver) {
    const auto record_of = [&](Handle event) {
      const Event& found = driver.events.at(event);
      refuse_if_captured(*found.state);
      require(found.state->record && (found.flags & kEventWithoutTiming) == 0, kInvalidHandle);
      return found.state->record;
    };
    require(milliseconds != nullptr);
    const std::vector records{record_of(start), record_of(end)};
    Event& last = driver.events.at(end);
    require(driver.events.at(start).device == last.device, kInvalidHandle);
    const auto is_known = [&](const TaskPtr& task) { return driver.queue.host_knows(*task); };
    if (last.questioned == records[1]) {
      exec::append_entry(driver.session, {exec::Entry::Kind::kRead, last.early_question});
    } else if (driver.settings.options.check && !std::ranges::all_of(records, is_known)) {
      refuse_early_question(driver, last);
    }
    require(driver.queue.poll(records), kNotReady);
    *milliseconds =
        std::chrono::duration<float, std::milli>(records[1]->done_at() - records[0]->done_at())
            .count();
  });
}

Result cuEventElapsedTime_v2(float* milliseconds, Handle start, Handle end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
}

}  // namespace gpusim::cuda
