// Streams and host functions.
#include <algorithm>

#include "sim/core/base/bytes.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

using StreamKind = gpusim::Stream::Kind;

constexpr unsigned kNonBlocking = 1;
constexpr int kGreatestPriority = -5;

Result about_stream(Handle stream, const std::function<void(Driver&, Stream&)>& call) {
  return in_context([&](Driver& driver) { call(driver, stream_at(driver, stream)); });
}

/// For the calls that a capture forbids.
Result outside_capture(Handle stream, const std::function<void(Driver&, Stream&)>& call) {
  return about_stream(stream, [&](Driver& driver, Stream& found) {
    refuse_if_capturing(driver, found);
    call(driver, found);
  });
}

/// What the host would wait for.
std::vector<TaskPtr> tasks_in(Driver& driver, const Stream& stream) {
  refuse_if_capturing(driver, stream);
  refuse_if_unsafe(driver);
  return driver.queue.tails(stream.order);
}

/// All of them only tune speed.
bool is_stream_attribute(LaunchAttribute::Id id) {
  using enum LaunchAttribute::Id;
  return id == kAccessWindow || id == kWaitPolicy || (id >= kPriority && id <= kDomain);
}

}  // namespace

Job host_job(Driver& driver, std::function<void()> function) {
  Job job = driver.job(TaskKind::kHostFunction);
  job.run = [function = std::move(function)](const TaskPtr&) { function(); };
  return job;
}

bool is_legacy_stream(Handle stream) {
  return address_of(stream) == kLegacyStream || (stream == nullptr && !uses_per_thread_default());
}

Stream& stream_at(Driver& driver, Handle stream) {
  if (address_of(stream) > kPerThreadStream) return driver.streams.at(stream);
  const unsigned gpu = driver.current_device();
  if (is_legacy_stream(stream)) {
    refuse_to_await_captures(driver, gpu, true);
    return driver.gpus[gpu].legacy_stream;
  }
  const auto [own, is_new] = driver.thread().streams.try_emplace(gpu);
  if (is_new)
    own->second.order = driver.stream_on(
        gpu, fmt::format("per-thread default stream {}", ++driver.per_thread_streams),
        StreamKind::kBlocking);
  return own->second;
}

TaskPtr Driver::submit(Handle stream, Job job, bool overlaps) {
  Stream& found = stream_at(*this, stream);
  refuse_if_capturing(*this, found);
  std::vector<Dependency> after;
  for (TaskPtr& launch : std::exchange(found.early_events, {}))
    after.push_back({std::move(launch), job.about.kind == TaskKind::kLaunch});
  return queue.submit(found.order, std::move(job), std::move(after), overlaps);
}

extern "C" {

Result cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return in_context([&](Driver&) {
    offer(least, 0);
    offer(greatest, kGreatestPriority);
  });
}

Result cuStreamCreateWithPriority(Handle* stream, unsigned flags, int priority) {
  return in_context([&](Driver& driver) {
    require(stream != nullptr && flags <= kNonBlocking);
    *stream = &driver.streams.add(
        {driver.stream_on(driver.current_device(), fmt::format("stream {}", ++driver.streams_made),
                          flags == kNonBlocking ? StreamKind::kNonBlocking : StreamKind::kBlocking),
         std::clamp(priority, kGreatestPriority, 0)});
  });
}

Result cuStreamCreate(Handle* stream, unsigned flags) {
  return cuStreamCreateWithPriority(stream, flags, 0);
}

Result cuStreamDestroy_v2(Handle stream) {
  return in_context([&](Driver& driver) {
    const gpusim::Stream* order = &driver.streams.at(stream).order;
    abandon_captures(driver, [&](const StreamCapture& one) { return one.origin == order; });
    driver.streams.remove(stream);
  });
}

Result cuStreamGetFlags(Handle stream, unsigned* flags) {
  return outside_capture(stream, [&](Driver&, Stream& found) {
    given(flags) = found.order.kind == StreamKind::kNonBlocking ? kNonBlocking : 0;
  });
}

Result cuStreamGetPriority(Handle stream, int* priority) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(priority) = found.priority; });
}

Result cuStreamGetId(Handle stream, std::uint64_t* id) {
  return outside_capture(stream, [&](Driver&, Stream& found) { given(id) = address_of(&found); });
}

Result cuStreamGetCtx(Handle stream, Handle* context) {
  return about_stream(stream, [&](Driver& driver, Stream& found) {
    const unsigned gpu = found.order.device;
    given(context) = gpu == driver.current_device() ? &driver.context() : driver.gpus[gpu].primary;
  });
}

Result cuStreamGetDevice(Handle stream, int* device) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(device) = found.order.device; });
}

Result cuStreamGetAttribute(Handle stream, LaunchAttribute::Id id, AttributeValue* value) {
  return about_stream(stream, [&](Driver&, Stream& found) {
    require(is_stream_attribute(id));
    given(value) = found.attributes.contains(id) ? found.attributes.at(id) : default_attribute(id);
    if (id == LaunchAttribute::kPriority) store_as(value->data(), found.priority);
  });
}

Result cuStreamSetAttribute(Handle stream, LaunchAttribute::Id id, const AttributeValue* value) {
  return about_stream(stream, [&](Driver&, Stream& found) {
    require(is_stream_attribute(id));
    found.attributes[id] = given(value);
    if (id == LaunchAttribute::kPriority)
      found.priority = std::clamp(load_as<int>(value->data()), kGreatestPriority, 0);
  });
}

Result cuStreamCopyAttributes(Handle to, Handle from) {
  return about_stream(to, [&](Driver& driver, Stream& found) {
    const Stream& source = stream_at(driver, from);
    require(source.order.device == found.order.device);
    found.priority = source.priority;
    found.attributes = source.attributes;
  });
}

Result cuStreamSynchronize(Handle stream) {
  return about_stream(
      stream, [](Driver& driver, Stream& found) { driver.synchronize(tasks_in(driver, found)); });
}

Result cuStreamQuery(Handle stream) {
  return about_stream(stream, [](Driver& driver, Stream& found) {
    const std::vector<TaskPtr> tasks = tasks_in(driver, found);
    require(driver.queue.query(tasks), kNotReady);
    driver.synchronize(tasks);
  });
}

Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return in_context([&](Driver& driver) {
    require(function != nullptr);
    if (!capture_node(driver, stream, NodeType::kHost, HostNode{function, data}))
      driver.submit(stream, host_job(driver, [=] { function(data); }));
  });
}

Result cuStreamAddCallback(Handle stream, StreamCallback callback, void* data, unsigned flags) {
  return in_context([&](Driver& driver) {
    require(callback != nullptr && flags == 0);
    driver.submit(stream, host_job(driver, [=] { callback(stream, kSuccess, data); }));
  });
}
}

}  // namespace gpusim::cuda
