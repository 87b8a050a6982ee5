// Tasks and the order between them. waiting.cpp has the pauses and the host's waits, and
// host_functions.cpp those.
#include "sim/runtime/queue/queue.h"

namespace gpusim {
namespace {

constexpr std::size_t kMostPostponedTasks = 1024;

}  // namespace

Queue::Queue(Device& device, Owner owner, bool checks)
    : device_(device), owner_(std::move(owner)), checks_(checks) {}

// A paused launch unwinds, which ends its threads.
Queue::~Queue() {
  abandoned_ = kAllGpus;
  advance();
  // What follows a task that has thrown never runs, and refers to it in a ring.
  for (const TaskPtr& task : unfinished_) task->dependencies_.clear();
  for (const TaskPtr& task : unfinished_) task->successors_.clear();
}

Queue::DeviceOrder& Queue::order_of(unsigned device) {
  DeviceOrder& order = devices_[device];
  if (!order.finished) {
    order.finished = std::make_shared<Task>();
    order.finished->about.device = device;
    order.finished->state_ = Task::State::kDone;
  }
  return order;
}

TaskPtr Queue::add(Job job, std::vector<Dependency> after) {
  auto task = std::make_shared<Task>();
  task->about = std::move(job.about);
  task->job_ = std::move(job);
  task->start = device_.ledger().host();
  std::erase_if(after, [](const Dependency& one) { return !one.task; });
  for (const Dependency& one : after) {
    if (one.task->is_done()) continue;
    one.task->successors_.push_back(task);
    ++task->unmet_;
  }
  task->dependencies_ = std::move(after);
  unfinished_.insert(task);
  last_work_ = std::chrono::steady_clock::now();
  if (task->unmet_ == 0) ready_.push_back(task);
  return task;
}

TaskPtr Queue::add(Stream& stream, Job job, std::vector<Dependency> after, bool overlaps) {
  DeviceOrder& order = order_of(stream.device);
  // An event between two launches does not keep them from overlapping.
  after.push_back({stream.last, overlaps || job.about.kind == TaskKind::kMarker});
  if (order.barrier) after.push_back({order.barrier});
  if (stream.kind == Stream::Kind::kBlocking) after.push_back({order.legacy});
  if (stream.kind == Stream::Kind::kLegacy) {
    for (auto& entry : std::exchange(order.blocking, {}))
      after.push_back({std::move(entry.second)});
  }
  job.about.stream = stream.name;
  job.about.device = stream.device;
  const bool is_first = !stream.last;
  stream.last = add(std::move(job), std::move(after));
  if (stream.kind == Stream::Kind::kLegacy) order.legacy = stream.last;
  if (stream.kind != Stream::Kind::kBlocking) return stream.last;
  // A stream that is gone may have had this address, and the legacy stream must still wait for it.
  TaskPtr& tail = order.blocking[&stream];
  tail = is_first && tail ? add({.about = {.device = stream.device}}, {{tail}, {stream.last}})
                          : stream.last;
  return stream.last;
}

TaskPtr Queue::submit(Stream& stream, Job job, std::vector<Dependency> after, bool overlaps) {
  TaskPtr task = add(stream, std::move(job), std::move(after), overlaps);
  advance();
  if (unfinished_.size() > kMostPostponedTasks) run_host_functions();
  return task;
}

std::vector<TaskPtr> Queue::tails(const Stream& stream) {
  std::vector<TaskPtr> tasks;
  if (stream.last) tasks.push_back(stream.last);
  if (stream.kind != Stream::Kind::kLegacy) return tasks;
  for (const auto& entry : order_of(stream.device).blocking) tasks.push_back(entry.second);
  return tasks;
}

std::vector<TaskPtr> Queue::tails(std::optional<unsigned> device) {
  return tails_of(device ? gpu_bit(*device) : kAllGpus);
}

std::vector<TaskPtr> Queue::tails_of(GpuSet devices) {
  std::vector<TaskPtr> tasks;
  for (const auto& [number, order] : devices_) {
    if ((devices & gpu_bit(number)) != 0) tasks.push_back(order.finished);
  }
  for (const TaskPtr& task : unfinished_) {
    if ((devices & gpu_bit(task->about.device)) != 0) tasks.push_back(task);
  }
  return tasks;
}

void Queue::serialize(GpuSet devices) {
  std::vector<Dependency> after;
  for (TaskPtr& task : tails_of(devices)) after.push_back({std::move(task)});
  for (const unsigned device : EachLane(devices))
    order_of(device).barrier = add({.about = {.device = device}}, after);
  advance();
}

void Queue::advance() {
  const auto has_news = [this](const TaskPtr& task) {
    return is_abandoned(*task) || task->seen_changes_ != changes_;
  };
  for (;;) {
    if (!ready_.empty()) {
      const TaskPtr task = std::move(ready_.front());
      ready_.pop_front();
      start(task);
    } else if (const auto next = std::ranges::find_if(paused_, has_news); next != paused_.end()) {
      resume(TaskPtr(*next));
    } else {
      return;
    }
  }
}

void Queue::start(const TaskPtr& task) {
  check::Past waited;
  for (const Dependency& one : std::exchange(task->dependencies_, {})) {
    task->start.add(one.overlaps ? one.task->triggered : one.task->end);
    if (one.overlaps) waited.add(one.task->end);
  }
  task->before = task->start;
  task->before.add(waited);
  task->end = task->before;
  task->state_ = Task::State::kRunning;
  if (task->about.kind == TaskKind::kMarker) {
    task->triggered = task->start;
    return finish(task);
  }
  device_.ledger().begin(*task);
  task->triggered = task->before;
  task->triggered.add(task->about.kind == TaskKind::kLaunch ? task->trigger() : task->finish);
  if (is_abandoned(*task)) return finish(task);
  if (task->about.kind == TaskKind::kHostFunction) return postpone(task);
  if (!task->job_.may_pause) {
    try {
      task->job_.run(task);
    } catch (...) {
      finish(task);  // The program may go on.
      throw;
    }
    return finish(task);
  }
  if (spare_coroutines_.empty()) {
    spare_coroutines_.push_back(std::make_unique<Coroutine>());
    ++own_threads_;
  }
  task->coroutine_ = std::move(spare_coroutines_.back());
  spare_coroutines_.pop_back();
  task->coroutine_->set([task] { task->job_.run(task); });
  resume(task);
}

void Queue::finish(const TaskPtr& task) {
  if (task->about.kind != TaskKind::kMarker) {
    task->end.add(task->finish);
    device_.ledger().trim(task->end);
    note_change();
  }
  task->state_ = Task::State::kDone;
  task->done_at_ = last_work_ = std::chrono::steady_clock::now();
  task->job_ = {};
  check::Past& all = order_of(task->about.device).finished->end;
  all.add(task->end);
  device_.ledger().trim(all);
  for (TaskPtr& next : std::exchange(task->successors_, {})) {
    if (--next->unmet_ == 0) ready_.push_back(std::move(next));
  }
  unfinished_.erase(task);
  if (waiting_threads_ != 0 || host_functions_ != 0) changed_.notify_all();
}

void Queue::touch(const TaskPtr& task, std::span<const check::Ledger::Rows> rows, bool writes) {
  if (!checks_) return;
  if (is_virtual(rows.front().address)) {
    for (const check::Ledger::Rows& some : rows) {
      for (std::uint64_t row = 0; row < some.count; ++row) {
        each_piece(device_.memory(), some.address + row * some.pitch, some.bytes,
                   [&](Translation piece, std::uint64_t /*skipped*/) {
                     const check::Ledger::Rows target{piece.address, piece.bytes};
                     if (!is_virtual(piece.address)) touch(task, {&target, 1}, writes);
                   });
      }
    }
    return;
  }
  const Allocation* allocation = device_.memory().find(rows.front().address);
  if (allocation == nullptr) return;
  if (auto finding = device_.ledger().transfer(task, *allocation, rows, writes))
    owner_.report(std::move(*finding));
}

LaunchTask Queue::launch_task(const TaskPtr& task) {
  LaunchTask result{task};
  if (task->coroutine_)
    result.pause = [this, &own = *task](const Pause& why) { return pause(own, why); };
  return result;
}

}  // namespace gpusim
