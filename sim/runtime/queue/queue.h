// The work that a program has given to its GPUs, and the order that it has asked for.
//
//   Stream one{"stream 1"}, other{"stream 2"};
//   const TaskPtr event = queue.submit(one, copy);
//   queue.submit(other, launch, {event});
//   queue.wait_for(queue.tails(other));
//
// A task runs as soon as those before it have, which is mostly within the call that submits it. But
// its checks go by the order that was asked for, so the host knows nothing of it until it waits.
// Only host functions run late. A launch that waits for the host or for another task *pauses*, and
// the queue goes on without it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "sim/analysis/check/program/ledger.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/queue/coroutine.h"

namespace gpusim {

class Task;
using TaskPtr = std::shared_ptr<Task>;
using TaskKind = check::TaskDescription::Kind;

/// Work that can be submitted any number of times. It must not depend on the thread that runs it.
struct Job {
  check::TaskDescription about;
  std::function<void(const TaskPtr&)> run;  ///< Empty for a marker.
  bool may_pause = false;
};

struct Dependency {
  TaskPtr task;
  bool overlaps = false;  ///< A dependent launch may start once the other task has triggered.
};

class Task : public check::Task {
 public:
  bool is_done() const { return state_ == State::kDone; }
  /// Whether others have run, and may have changed memory, while it was under way.
  bool has_paused() const { return has_paused_; }
  std::chrono::steady_clock::time_point done_at() const { return done_at_; }

 private:
  friend class Queue;
  enum class State : std::uint8_t { kQueued, kRunning, kPaused, kDone };

  Job job_;
  State state_ = State::kQueued;
  std::vector<Dependency> dependencies_;
  std::size_t unmet_ = 0;
  std::vector<TaskPtr> successors_;
  std::chrono::steady_clock::time_point done_at_;

  // While it can pause.
  std::unique_ptr<Coroutine> coroutine_;
  Pause::Reason reason_ = Pause::Reason::kWorks;
  std::uint64_t seen_changes_ = 0;
  std::chrono::nanoseconds idle_time_{};
  bool has_paused_ = false;
  bool is_alone_ = false;  // Nothing else will run before it has done something.

  bool was_queried_ = false;
  bool is_awaited_ = false;  // A host function whose submitter will run what follows it.
};

struct Stream {
  enum class Kind : std::uint8_t {
    kNonBlocking,
    kBlocking,  ///< It and its device's legacy stream wait for each other.
    kLegacy,
  };

  std::string name;  ///< As in "stream 2".
  Kind kind = Kind::kNonBlocking;
  unsigned device = 0;
  TaskPtr last;
};

class Queue {
 public:
  /// What the queue needs of its owner.
  struct Owner {
    /// The owner holds this lock during every call. The queue lets go of it to wait.
    std::function<void()> lock;
    std::function<void()> unlock;
    /// Runs work on a thread of the queue's own, and deals with what it throws. Null if the host
    /// never runs beside the queue.
    std::function<void(const std::function<void()>&)> in_background;
    std::function<void(Finding)> report;
    std::function<void(const std::string&)> remark;
  };

  /// Without `checks`, tasks run in the same order, but nothing is compared.
  Queue(Device& device, Owner owner, bool checks);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Adds a task, which advance() will run.
  TaskPtr add(Job job, std::vector<Dependency> after);
  /// The same, at the end of a stream. With `overlaps`, it is a dependent launch.
  TaskPtr add(Stream& stream, Job job, std::vector<Dependency> after = {}, bool overlaps = false);
  /// Runs whatever can run.
  void advance();
  TaskPtr submit(Stream& stream, Job job, std::vector<Dependency> after = {},
                 bool overlaps = false);

  /// What a wait for the stream covers.
  std::vector<TaskPtr> tails(const Stream& stream);
  /// What a wait for a whole device covers, or with none, for all.
  std::vector<TaskPtr> tails(std::optional<unsigned> device);
  /// The same for several.
  std::vector<TaskPtr> tails_of(GpuSet devices);
  /// Whatever the streams of these devices get from now on follows all that any of them has got.
  void serialize(GpuSet devices);

  /// The host waits. A launch that nothing can help any more gets its deadlock.
  void wait_for(const std::vector<TaskPtr>& tasks);
  /// Lets the paused launches look at memory again.
  void tick();
  /// For a program that is ending: runs the paused launches to their ends or their deadlocks.
  void drain();
  /// The host asks whether they are done, and knows it from then on if they are.
  bool poll(const std::vector<TaskPtr>& tasks);
  /// The same, but work that has only just run counts as under way when it is first asked about.
  /// So a program that ignores the answer learns nothing.
  bool query(const std::vector<TaskPtr>& tasks);
  /// Runs the host functions that are due, and what follows them.
  void run_host_functions();
  bool host_knows(const Task& task) const;
  /// Whether the calling thread is all that the program has.
  bool is_only_thread() const;
  bool is_idle() const { return unfinished_.empty(); }
  /// From now on the device's tasks end without running, as after a fault, or run again.
  void set_abandoned(unsigned device, bool abandoned) {
    abandoned_ = abandoned ? abandoned_ | gpu_bit(device) : abandoned_ & ~gpu_bit(device);
  }
  /// Counts the times that the host has learnt of finished work.
  std::uint64_t host_lessons() const { return host_lessons_; }

  // For a task that is running.
  /// Checks and notes the bytes that it reads or writes. They ascend, and lie in one allocation
  /// unless their addresses are virtual.
  void touch(const TaskPtr& task, std::span<const check::Ledger::Rows> rows, bool writes);
  /// Does work that may call the owner, or wait for a thread that does, without the owner's lock.
  void run_unlocked(const std::function<void()>& work);
  /// What Device::launch() needs.
  LaunchTask launch_task(const TaskPtr& task);

 private:
  using Time = std::chrono::steady_clock::time_point;
  struct Abandoned {};
  struct Lock {
    const Owner& owner;
    void lock() const { owner.lock(); }
    void unlock() const { owner.unlock(); }
  };
  struct DeviceOrder {
    TaskPtr legacy;
    std::map<const Stream*, TaskPtr> blocking;  // What they have been given since `legacy`.
    TaskPtr finished;                           // A marker after all the tasks that are done.
    TaskPtr barrier;                            // The latest from serialize().
  };

  DeviceOrder& order_of(unsigned device);
  bool is_abandoned(const Task& task) const {
    return (abandoned_ & gpu_bit(task.about.device)) != 0;
  }
  void start(const TaskPtr& task);
  void postpone(const TaskPtr& host_function);
  void call_host_function(const TaskPtr& task);
  void resume(const TaskPtr& task);
  std::optional<std::uint64_t> pause(Task& task, const Pause& pause);
  void finish(const TaskPtr& task);
  void note_change();
  void keep_ticking();
  bool can_host_still_act() const;
  void force_progress();
  void host_learns(const std::vector<TaskPtr>& tasks);

  Device& device_;
  Owner owner_;
  Lock lock_{owner_};
  bool checks_;
  GpuSet abandoned_ = 0;
  std::map<unsigned, DeviceOrder> devices_;
  std::set<TaskPtr> unfinished_;
  std::deque<TaskPtr> ready_;
  std::list<TaskPtr> paused_;
  std::deque<TaskPtr> postponed_;  // Host functions that are due.
  std::chrono::microseconds postponement_ = std::chrono::milliseconds(100);
  std::vector<std::unique_ptr<Coroutine>> spare_coroutines_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;  // Goes up whenever a paused launch may find other bytes.
  std::uint64_t host_lessons_ = 0;
  Time last_change_;
  Time last_tick_;
  Time last_work_;  // When a task was last added or finished.
  std::uint64_t fruitless_polls_ = 0;
  unsigned own_threads_ = 0;
  unsigned waiting_threads_ = 0;
  unsigned host_functions_ = 0;  // Under way.
  bool is_ticking_ = false;
  bool is_postponing_ = false;
  bool stores_escape_ = false;  // A tick has found a store that HostWatch missed.
};

}  // namespace gpusim
