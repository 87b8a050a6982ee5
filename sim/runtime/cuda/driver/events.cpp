// Events.
#include <fmt/format.h>
#include <unistd.h>

#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/queue/host_call.h"

namespace gpusim::cuda {
namespace {

constexpr unsigned kEventWithoutTiming = 2;
constexpr unsigned kEventFlags = 7;

std::vector<TaskPtr> records_of(const Event& event) {
  return event.record ? std::vector{event.record} : std::vector<TaskPtr>();
}

// A GPU may not have got so far, so the first answer is that it has not. That is an error unless
// the program is ready for it, and asks again.
void refuse_early_question(Driver& driver, Event& event) {
  static std::uint64_t questions = 0;
  event.early_question = fmt::format("{}: time {}", getpid(), ++questions);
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

void record_event(Driver& driver, Handle event, Handle stream) {
  const Stream& found = stream_at(driver, stream);
  Event& recorded = driver.events.at(event);
  require(recorded.device == found.order.device, kInvalidHandle);
  recorded.early_question.clear();
  recorded.capture = found.capture.is_open() ? found.capture : CapturePoint{};
  if (found.capture.is_open()) return;
  recorded.record = driver.queue.add(stream_at(driver, stream).order, {});
  driver.queue.advance();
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

Result cuEventRecord(Handle event, Handle stream) {
  return in_context([&](Driver& driver) { record_event(driver, event, stream); });
}

Result cuEventRecordWithFlags(Handle event, Handle stream, unsigned /*flags*/) {
  return cuEventRecord(event, stream);
}

Result cuStreamWaitEvent(Handle stream, Handle event, unsigned /*flags*/) {
  return in_context([&](Driver& driver) {
    Stream& found = stream_at(driver, stream);
    const Event& awaited = driver.events.at(event);
    if (awaited.capture.is_open()) {
      if (!found.capture.is_open()) found.capture = {awaited.capture.graph};
      std::ranges::copy(awaited.capture.after, std::back_inserter(found.capture.after));
    } else if (!found.capture.is_open()) {
      driver.queue.submit(found.order, {}, {{awaited.record}});
    }
  });
}

Result cuEventSynchronize(Handle event) {
  return in_context(
      [&](Driver& driver) { driver.synchronize(records_of(driver.events.at(event))); });
}

Result cuEventQuery(Handle event) {
  return in_context([&](Driver& driver) {
    const std::vector<TaskPtr> records = records_of(driver.events.at(event));
    require(driver.queue.poll(records), kNotReady);
    driver.synchronize(records);
  });
}

Result cuEventElapsedTime(float* milliseconds, Handle start, Handle end) {
  return in_context([&](Driver& driver) {
    const auto record_of = [&](Handle event) {
      const Event& found = driver.events.at(event);
      require(found.record && (found.flags & kEventWithoutTiming) == 0, kInvalidHandle);
      return found.record;
    };
    require(milliseconds != nullptr);
    const std::vector records{record_of(start), record_of(end)};
    Event& last = driver.events.at(end);
    require(driver.events.at(start).device == last.device, kInvalidHandle);
    const auto is_known = [&](const TaskPtr& task) { return driver.queue.host_knows(*task); };
    if (!last.early_question.empty()) {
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
