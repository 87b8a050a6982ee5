// Launches that pause, host functions, and the host's waits.
//
// A paused launch goes on whenever another task has done something, which keeps runs the same.
// HostWatch tells of the host's stores to the words that it polls. Some escape that, so while there
// is mapped memory, paused launches also look again now and then. The host is not watched during
// such a tick, so they are rare until one has proved necessary.
#include <filesystem>

#include "sim/runtime/queue/queue.h"

namespace gpusim {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto kShortestTick = 200us;
constexpr auto kLongestTick = 20ms;
constexpr auto kTickInCase = 250ms;
/// A host function that takes longer may be waiting for the thread that submitted it.
constexpr auto kHostFunctionTime = 100ms;
/// How long a launch waits for the program's other threads, before that counts as a deadlock.
constexpr auto kPatienceWithHost = 10s;
/// So many queries in a row are a wait.
constexpr std::uint64_t kPollsOfAWait = 1000;

bool all_done(const std::vector<TaskPtr>& tasks) {
  return std::ranges::all_of(tasks, &Task::is_done);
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
  try {
    has_ended = task->coroutine_->resume();
  } catch (const Abandoned&) {
    // It has ended.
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

// The function may tell the program's threads that it has run, by means that gpusim cannot see.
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

bool Queue::can_host_still_act() const {
  if (!owner_.in_background) return false;
  if (host_functions_ != 0) return true;
  std::error_code ignored;
  const auto threads =
      std::distance(std::filesystem::directory_iterator("/proc/self/task", ignored), {});
  return threads > own_threads_ + waiting_threads_ &&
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
  for (tick(); !paused_.empty(); advance()) force_progress();
}

bool Queue::poll(const std::vector<TaskPtr>& tasks) {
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
