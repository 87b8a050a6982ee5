// Launches that pause, and the host's waits.
//
// A paused launch goes on whenever another task has done something, which keeps runs the same.
// HostWatch tells of the host's stores to the words that it polls. Some escape that, so while there
// is mapped memory, paused launches also look again now and then. The host is not watched during
// such a tick, so they are rare until one has proved necessary.
#include <unistd.h>

#include <filesystem>

#include "sim/runtime/queue/queue.h"

namespace gpusim {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto kShortestTick = 200us;
constexpr auto kLongestTick = 20ms;
constexpr auto kTickInCase = 250ms;
/// A program that sleeps for longer before a query may count on the answer.
constexpr auto kSeemingWork = 5ms;
/// How long a launch waits for the program's other threads, before that counts as a deadlock.
constexpr auto kPatienceWithHost = 10s;
/// So many queries in a row are a wait.
constexpr std::uint64_t kPollsOfAWait = 1000;

bool all_done(const std::vector<TaskPtr>& tasks) {
  return std::ranges::all_of(tasks, &Task::is_done);
}

std::ptrdiff_t thread_count() {
  std::error_code ignored;
  return std::distance(std::filesystem::directory_iterator("/proc/self/task", ignored), {});
}

std::chrono::nanoseconds tick_after(std::chrono::nanoseconds quiet_time) {
  return std::clamp<std::chrono::nanoseconds>(quiet_time / 8, kShortestTick, kLongestTick);
}

}  // namespace

void Queue::note_change() {
  ++changes_;
  fruitless_polls_ = 0;
  if (!paused_.empty()) last_change_ = steady_clock::now();
}

void Queue::resume(const TaskPtr& task) {
  paused_.remove(task);
  task->state_ = Task::State::kRunning;
  bool has_ended = true;
  std::exception_ptr error;
  try {
    has_ended = task->coroutine_->resume();
  } catch (const Abandoned&) {
    // It has ended.
  } catch (...) {
    error = std::current_exception();  // It has too, and the program may go on.
  }
  last_tick_ = steady_clock::now();
  if (has_ended) {
    spare_coroutines_.push_back(std::move(task->coroutine_));
  } else {
    task->state_ = Task::State::kPaused;
    task->seen_changes_ = changes_;
    paused_.push_back(task);
  }
  device_.set_has_paused_launches(!paused_.empty());
  has_ended ? finish(task) : keep_ticking();
  if (error) std::rethrow_exception(error);
}

std::optional<std::uint64_t> Queue::pause(Task& task, const Pause& pause) {
  if (task.is_alone_ && !pause.has_written) return std::nullopt;
  task.is_alone_ = false;
  task.reason_ = pause.reason;
  // Two launches that write as they wait would otherwise keep each other running for ever.
  if (pause.has_written && pause.reason != Pause::Reason::kWorks) note_change();
  if (!std::exchange(task.has_paused_, true) || pause.has_written)
    last_change_ = steady_clock::now();
  task.coroutine_->yield();
  if (is_abandoned(task)) throw Abandoned{};
  return std::exchange(task.idle_time_, {}).count();
}

void Queue::tick() {
  const auto idle_time = steady_clock::now() - last_tick_;
  for (const TaskPtr& task : paused_) task->idle_time_ += idle_time;
  ++changes_;
  advance();
}

void Queue::keep_ticking() {
  if (is_ticking_ || !owner_.in_background || device_.memory().mapped().empty()) return;
  is_ticking_ = true;
  ++own_threads_;
  quiet_thread([this] {
    owner_.in_background([this] {
      const auto needs_time = [](const TaskPtr& task) {
        return task->reason_ != Pause::Reason::kAwaitsMemory;
      };
      while (!paused_.empty()) {
        const bool is_needed =
            stores_escape_ || !checks_ || std::ranges::any_of(paused_, needs_time);
        changed_.wait_for(lock_,
                          is_needed ? tick_after(steady_clock::now() - last_change_) : kTickInCase);
        const std::pair before(last_change_, paused_.size());
        tick();
        stores_escape_ |= !is_needed && before != std::pair(last_change_, paused_.size());
      }
      is_ticking_ = false;
      --own_threads_;
    });
  }).detach();
}

bool Queue::is_only_thread() const {
  return gettid() == getpid() && thread_count() == own_threads_ + 1;
}

bool Queue::can_host_still_act() const {
  if (!owner_.in_background) return false;
  if (host_functions_ != 0) return true;
  return thread_count() > own_threads_ + waiting_threads_ &&
         steady_clock::now() - last_change_ < kPatienceWithHost;
}

// A launch that works goes first, and then one that may time out: either may yet free the others.
void Queue::force_progress() {
  const TaskPtr task =
      *std::ranges::min_element(paused_, {}, [](const TaskPtr& one) { return one->reason_; });
  task->is_alone_ = task->reason_ != Pause::Reason::kWorks;
  resume(task);
  ++changes_;
}

void Queue::wait_for(const std::vector<TaskPtr>& tasks) {
  ++waiting_threads_;
  for (advance(); !all_done(tasks); advance()) {
    if (!postponed_.empty()) {
      run_host_functions();
      continue;
    }
    // The host may have written mapped memory since the launches last looked.
    const Time change_before = last_change_;
    tick();
    if (all_done(tasks)) break;
    const auto works = [](const TaskPtr& task) { return task->reason_ == Pause::Reason::kWorks; };
    const bool goes_on = last_change_ != change_before || std::ranges::any_of(paused_, works);
    if (paused_.empty() || can_host_still_act()) {
      changed_.wait_for(lock_, tick_after(goes_on ? 0s : steady_clock::now() - last_change_));
    } else if (!goes_on) {
      force_progress();
    }
  }
  --waiting_threads_;
  host_learns(tasks);
}

void Queue::drain() {
  tick();
  for (run_host_functions(); !paused_.empty(); run_host_functions()) {
    force_progress();
    advance();
  }
}

bool Queue::poll(const std::vector<TaskPtr>& tasks) {
  if (!all_done(tasks)) run_host_functions();
  if (!all_done(tasks)) tick();
  if (!all_done(tasks) && !paused_.empty() && ++fruitless_polls_ > kPollsOfAWait &&
      steady_clock::now() - last_change_ > kPatienceWithHost) {
    force_progress();
    advance();
  }
  if (!all_done(tasks)) return false;
  host_learns(tasks);
  return true;
}

bool Queue::query(const std::vector<TaskPtr>& tasks) {
  bool seems_busy = false;
  for (const TaskPtr& task : tasks)
    seems_busy |= !std::exchange(task->was_queried_, true) && !host_knows(*task);
  return !(seems_busy && steady_clock::now() - last_work_ < kSeemingWork) && poll(tasks);
}

void Queue::host_learns(const std::vector<TaskPtr>& tasks) {
  check::Ledger& ledger = device_.ledger();
  for (const TaskPtr& task : tasks) ledger.host_learns(task->end);
  ++host_lessons_;
  if (is_idle()) ledger.tidy();
}

bool Queue::host_knows(const Task& task) const {
  const check::LocalClockPtr& known = device_.ledger().host().tasks;
  return task.is_done() && (!task.end.tasks || (known && known->includes(*task.end.tasks)));
}

}  // namespace gpusim
