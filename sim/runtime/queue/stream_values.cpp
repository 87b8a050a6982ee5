#include "sim/runtime/queue/stream_values.h"

#include <fmt/format.h>

#include <cstring>

namespace gpusim {
namespace {

bool ends_wait(const ValueOperation& wait, std::uint64_t found) {
  const unsigned unused_bits = 64 - 8 * wait.size;
  switch (wait.kind) {
    case ValueOperation::Kind::kAtLeast:  // Counters may wrap around.
      return static_cast<std::int64_t>((found - wait.value) << unused_bits) >= 0;
    case ValueOperation::Kind::kEqual:
      return found == wait.value;
    case ValueOperation::Kind::kAnd:
      return (found & wait.value) != 0;
    default:
      return ~(found | wait.value) << unused_bits != 0;
  }
}

/// What is over once a task has seen the flag as it is now.
check::Past past_of_flag(check::Ledger& ledger, const Task& task, const Allocation& allocation,
                         const ValueOperation& wait) {
  const std::uint64_t first = wait.address / check::kWordBytes;
  const std::uint64_t end = first + wait.size / check::kWordBytes;
  check::Past past = allocation.is_mapped() ? ledger.host() : check::Past{};
  for (const check::Ledger::Layer* layer : ledger.rivals(allocation, task.start)) {
    for (const check::Span& span : layer->spans.overlapping(first, end)) {
      const check::Touch& write = *span.touch;
      if (!write.manner.writes()) continue;
      past.add(ledger.heard_from(write, std::max(first, span.first), task.about.device));
      // A copy or a memset that writes nothing else is over too.
      if (write.task->about.kernel == nullptr && span.first >= first && span.end <= end)
        past.add(write.over);
    }
  }
  return past;
}

Finding describe_endless_wait(const Task& task, const Allocation& allocation,
                              const ValueOperation& wait, std::uint64_t found) {
  Finding finding{
      .kind = FindingKind::kDeadlock,
      .message =
          fmt::format("{} waits for a value in byte {} of {}, which stays {:#x}", task.about.stream,
                      wait.address - allocation.address, allocation.name, found),
      .code = std::string(to_string(FindingKind::kDeadlock)),
      .help = "see that the value is written, and by work that does not come after this wait"};
  if (task.about.call) {
    finding.sites.emplace_back(task.about.call()).label =
        fmt::format("it waits here, with the value {:#x}", wait.value);
  }
  return finding;
}

}  // namespace

std::optional<Finding> run_value_operation(Device& device, Queue& queue, const TaskPtr& task,
                                           const ValueOperation& operation) {
  if (operation.kind == ValueOperation::Kind::kWrite) {
    const check::Ledger::Rows flag{operation.address, operation.size};
    queue.touch(task, {&flag, 1}, true);
    std::memcpy(device.writable(flag.address, flag.bytes).data(), &operation.value, flag.bytes);
    return std::nullopt;
  }
  const PauseHandler pause = queue.launch_task(task).pause;
  // Only registered memory can go away during a pause.
  while (const Allocation* allocation = device.memory().find(operation.address)) {
    std::uint64_t found = 0;
    std::memcpy(&found, device.readable(operation.address, operation.size).data(), operation.size);
    if (ends_wait(operation, found)) {
      const check::Past past = past_of_flag(device.ledger(), *task, *allocation, operation);
      task->triggered.add(past);
      task->end.add(past);
      break;
    }
    if (!pause({Pause::Reason::kAwaitsMemory}))
      return describe_endless_wait(*task, *allocation, operation, found);
  }
  return std::nullopt;
}

}  // namespace gpusim
