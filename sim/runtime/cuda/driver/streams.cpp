// Streams and host functions.
#include <algorithm>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

using StreamKind = gpusim::Stream::Kind;

constexpr unsigned kNonBlocking = 1;
constexpr int kGreatestPriority = -5;

Result about_stream(Handle stream, const std::function<void(Driver&, Stream&)>& call) {
  return in_context([&](Driver& driver) { call(driver, stream_at(driver, stream)); });
}

Result call_host(Handle stream, const std::function<void()>& function) {
  return in_context([&](Driver& driver) {
    Job job = driver.job(TaskKind::kHostFunction);
    job.run = [function](const TaskPtr&) { function(); };
    driver.submit(stream, std::move(job));
  });
}

/// What the host would wait for.
std::vector<TaskPtr> tasks_in(Driver& driver, const Stream& stream) {
  if (!stream.capture.is_open()) return driver.queue.tails(stream.order);
  stream.capture.graph->is_broken = true;
  throw Refusal{kCaptureUnsupported};
}

}  // namespace

Stream& stream_at(Driver& driver, Handle stream) {
  if (address_of(stream) > kPerThreadStream) return driver.streams.at(stream);
  const unsigned gpu = driver.current_device();
  if (address_of(stream) == kLegacyStream || (stream == nullptr && !uses_per_thread_default()))
    return driver.gpus[gpu].legacy_stream;
  const auto [own, is_new] = driver.thread().streams.try_emplace(gpu);
  if (is_new)
    own->second.order = driver.stream_on(gpu, "a per-thread default stream", StreamKind::kBlocking);
  return own->second;
}

TaskPtr Driver::submit(Handle stream, Job job, bool overlaps) {
  Stream& found = stream_at(*this, stream);
  if (!found.capture.is_open()) return queue.submit(found.order, std::move(job), {}, overlaps);
  job.about.device = found.order.device;
  add_captured(found, std::move(job), overlaps);
  return nullptr;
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
  return in_context([&](Driver& driver) { driver.streams.remove(stream); });
}

Result cuStreamGetFlags(Handle stream, unsigned* flags) {
  return about_stream(stream, [&](Driver&, Stream& found) {
    given(flags) = found.order.kind == StreamKind::kNonBlocking ? kNonBlocking : 0;
  });
}

Result cuStreamGetPriority(Handle stream, int* priority) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(priority) = found.priority; });
}

Result cuStreamGetId(Handle stream, std::uint64_t* id) {
  return about_stream(stream, [&](Driver&, Stream& found) { given(id) = address_of(&found); });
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

Result cuStreamSynchronize(Handle stream) {
  return about_stream(
      stream, [](Driver& driver, Stream& found) { driver.synchronize(tasks_in(driver, found)); });
}

Result cuStreamQuery(Handle stream) {
  return about_stream(stream, [](Driver& driver, Stream& found) {
    const std::vector<TaskPtr> tasks = tasks_in(driver, found);
    require(driver.queue.poll(tasks), kNotReady);
    driver.synchronize(tasks);
  });
}

Result cuLaunchHostFunc(Handle stream, HostFunction function, void* data) {
  return function != nullptr ? call_host(stream, [=] { function(data); }) : kInvalidValue;
}

Result cuStreamAddCallback(Handle stream, StreamCallback callback, void* data, unsigned flags) {
  if (callback == nullptr || flags != 0) return kInvalidValue;
  return call_host(stream, [=] { callback(stream, kSuccess, data); });
}
}

}  // namespace gpusim::cuda
