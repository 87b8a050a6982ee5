// A host function may tell the program's threads that it has run, by means that gpusim cannot see.
// From then on they count as knowing all that came before it. So it runs as late as it can: when
// the host waits for a task, or has submitted nothing for a while and may be waiting for it.
#include "sim/runtime/queue/queue.h"

namespace gpusim {
namespace {

/// A host function that takes longer may be waiting for the thread that submitted it.
constexpr std::chrono::milliseconds kHostFunctionTime(100);
constexpr std::chrono::microseconds kShortestPostponement(500);

}  // namespace

void Queue::postpone(const TaskPtr& host_function) {
  postponed_.push_back(host_function);
  if (std::exchange(is_postponing_, true)) return;
  ++own_threads_;
  quiet_thread([this] {
    owner_.in_background([this] {
      while (!postponed_.empty()) {
        changed_.wait_until(lock_, last_work_ + postponement_);
        if (postponed_.empty() || std::chrono::steady_clock::now() < last_work_ + postponement_)
          continue;
        // A program that waits in its own way will do so again.
        postponement_ = std::max(postponement_ / 2, kShortestPostponement);
        run_host_functions();
      }
      is_postponing_ = false;
      --own_threads_;
    });
  }).detach();
}

void Queue::run_host_functions() {
  for (; !postponed_.empty(); advance()) {
    const TaskPtr task = std::move(postponed_.front());
    postponed_.pop_front();
    is_abandoned(*task) ? finish(task) : call_host_function(task);
  }
}

void Queue::run_unlocked(const std::function<void()>& work) {
  ++host_functions_;
  lock_.unlock();
  work();
  lock_.lock();
  --host_functions_;
}

void Queue::call_host_function(const TaskPtr& task) {
  device_.ledger().host_learns(task->start);
  ++host_lessons_;
  ++host_functions_;
  std::thread([this, task] {
    lock_.lock();  // Once the submitter has let go.
    lock_.unlock();
    task->job_.run(task);
    owner_.in_background([&] {
      finish(task);
      --host_functions_;
      if (!task->is_awaited_) advance();
    });
  }).detach();
  task->is_awaited_ = true;
  changed_.wait_for(lock_, kHostFunctionTime, [&] { return task->is_done(); });
  task->is_awaited_ = false;
}

}  // namespace gpusim
