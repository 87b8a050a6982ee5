// Streams, events, and graphs that are captured from streams. The order of the calls is always one
// in which the work may be done, so there is never anything to wait for.
#include <algorithm>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kNonBlocking = 1;
constexpr int kGreatestPriority = -5;
constexpr unsigned kEventWithoutTiming = 2;
constexpr unsigned kEventFlags = 7;

Result about_stream(Handle stream, const std::function<void(Driver&, Stream&)>& call) {
  return in_context([&](Driver& driver) { call(driver, stream_at(driver, stream)); });
}

Result call_host(Handle stream, const std::function<void()>& function) {
  return in_context(
      [&](Driver& driver) { driver.submit(stream, [function] { without_lock(function); }); });
}

}  // namespace

Stream& stream_at(Driver& driver, Handle stream) {
  Stream& own = driver.thread().stream;
  // The null stream is the thread's own if the program was compiled so. That shows only in a
  // capture, during which any other program may not use it.
  if (address_of(stream) == kPerThreadStream || (stream == nullptr && own.is_capturing()))
    return own;
  return address_of(stream) <= kLegacyStream ? driver.legacy_stream : driver.streams.at(stream);
}

void Driver::submit(Handle stream, std::function<void()> work) {
  const Stream& found = stream_at(*this, stream);
  if (!found.is_capturing()) return work();
  require(!found.capture->is_broken, kCaptureInvalidated);
  found.capture->work.push_back(std::move(work));
}

void record_event(Driver& driver, Handle event, Handle stream) {
  const Stream& found = stream_at(driver, stream);
  driver.events.at(event).capture = found.is_capturing() ? found.capture : nullptr;
  driver.submit(stream, [&driver, event] {
    if (driver.events.has(event)) driver.events.at(event).time = std::chrono::steady_clock::now();
  });
}

extern "C" {

// ---- Streams ----

Result cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Driver&) {
    offer(least, 0);
    offer(greatest, kGreatestPriority);
  });
}

Result cuStreamCreateWithPriority(Handle* stream, unsigned flags, int priority) {
  return in_context([&](Driver& driver) {
    require(stream != nullptr && flags <= kNonBlocking);
    *stream = &driver.streams.add({flags, std::clamp(priority, kGreatestPriority, 0)});
  });
}

Result cuStreamCreate(Handle* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

Result cuStreamDestroy_v2(Handle stream) {
  return in_context([&](Driver& driver) { driver.streams.remove(stream); });
}

Result cuStreamGetFlags(Handle stream, unsigned* flags) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(flags) = found.flags; });
}

Result cuStreamGetPriority(Handle stream, int* priority) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(priority) = found.priority; });
}

Result cuStreamGetId(Handle stream, std::uint64_t* id) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(id) = address_of(&found); });
}

Result cuStreamGetCtx(Handle stream, Handle* context) {
  return about_stream(stream, [&](Driver& driver, Stream&) { given(context) = &driver.context(); });
}

Result cuStreamSynchronize(Handle stream) {
  return about_stream(stream, [](Driver& driver, Stream& found) {
    if (!found.is_capturing()) return driver.synchronize();
    found.capture->is_broken = true;
    throw Refusal{kCaptureUnsupported};
  });
}

Result cuStreamQuery(Handle stream) { return cuStreamSynchronize(stream); }

Result cuStreamWaitEvent(Handle stream, Handle event, unsigned /*flags*/) {
  return about_stream(stream, [&](Driver& driver, Stream& found) {
    const std::shared_ptr<Graph>& capture = driver.events.at(event).capture;
    if (capture && capture->origin != nullptr && !found.is_capturing()) found.capture = capture;
  });
}

Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return function != nullptr ? call_host(stream, [=] { function(data); }) : kInvalidValue;
}

Result cuStreamAddCallback(Handle stream, StreamCallback callback, void* data, unsigned flags) {
  if (callback == nullptr || flags != 0) return kInvalidValue;
  return call_host(stream, [=] { callback(stream, kSuccess, data); });
}

// ---- Events ----

Result cuEventCreate(Handle* event, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(event != nullptr && flags <= kEventFlags);
    *event = &driver.events.add({flags});
  });
}

Result cuEventDestroy_v2(Handle event) {
  return in_context([&](Driver& driver) { driver.events.remove(event); });
}

Result cuEventRecord(Handle event, Handle stream) {
  return in_context([&](Driver& driver) { record_event(driver, event, stream); });
}

Result cuEventRecordWithFlags(Handle event, Handle stream, unsigned /*flags*/) {
  return cuEventRecord(event, stream);
}

Result cuEventSynchronize(Handle event) {
  return in_context([&](Driver& driver) {
    driver.events.at(event);
    driver.synchronize();
  });
}

Result cuEventQuery(Handle event) { return cuEventSynchronize(event); }

Result cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return in_context([&](Driver& driver) {
    const auto time_of = [&](Handle event) {
      const Event& found = driver.events.at(event);
      require(found.time && (found.flags & kEventWithoutTiming) == 0, kInvalidHandle);
      return *found.time;
    };
    given(milliseconds) =
        std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

Result cuEventElapsedTime_v2(float* milliseconds, Handle start, Handle end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

// ---- Graphs ----

Result cuStreamBeginCapture_v2(Handle stream, int /*mode*/) {
  return about_stream(stream, [](Driver& driver, Stream& found) {
    require(&found != &driver.legacy_stream, kCaptureUnsupported);
    require(!found.is_capturing(), kIllegalState);
    found.capture = std::make_shared<Graph>(Graph{.origin = &found});
  });
}

Result cuStreamBeginCapture_v2_ptsz(Handle stream, int mode) {
  return cuStreamBeginCapture_v2(stream != nullptr ? stream : pointer_to(kPerThreadStream), mode);
}

Result cuStreamIsCapturing(Handle stream, int* status) {
  return about_stream(stream, [&](Driver&, Stream& found) {
    given(status) = !found.is_capturing() ? 0 : found.capture->is_broken ? 2 : 1;
  });
}

Result cuStreamEndCapture(Handle stream, Handle* graph) {
  return about_stream(stream, [&](Driver& driver, Stream& found) {
    require(found.is_capturing(), kIllegalState);
    require(found.capture->origin == &found, kCaptureUnmatched);
    found.capture->origin = nullptr;
    given(graph) = nullptr;
    require(!found.capture->is_broken, kCaptureInvalidated);
    *graph = &driver.graphs.add({std::move(found.capture->work)});
  });
}

Result cuGraphInstantiateWithFlags(Handle* executable, Handle graph, std::uint64_t /*flags*/) {
  return in_context(
      [&](Driver& driver) { given(executable) = &driver.graphs.add(driver.graphs.at(graph)); });
}

Result cuGraphLaunch(Handle executable, Handle stream) {
  return in_context([&](Driver& driver) {
    driver.submit(stream, [&driver, steps = driver.graphs.at(executable).work] {
      for (const std::function<void()>& step : steps) {
        if (driver.fault == kSuccess) step();
      }
    });
  });
}

Result cuGraphDestroy(Handle graph) {
  return in_context([&](Driver& driver) { driver.graphs.remove(graph); });
}

Result cuGraphExecDestroy(Handle executable) { return cuGraphDestroy(executable); }
}

}  // namespace gpusim::cuda
