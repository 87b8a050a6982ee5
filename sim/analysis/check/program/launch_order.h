// One launch's place among the program's other tasks.
//
// Each of its accesses to global memory is compared with what unordered tasks have left in the
// ledger, which is usually nothing. When it pauses or ends, its own histories go there.
#pragma once

#include <array>
#include <unordered_map>
#include <unordered_set>

#include "sim/analysis/check/findings/findings.h"
#include "sim/analysis/check/program/ledger.h"
#include "sim/analysis/check/shadow/shadow.h"
#include "sim/core/machine/launch_context.h"

namespace gpusim::check {

class LaunchOrder {
 public:
  LaunchOrder(Ledger& ledger, std::shared_ptr<Task> task, const LaunchContext& launch,
              Findings& findings)
      : ledger_(ledger), task_(std::move(task)), launch_(launch), findings_(findings) {}

  void share(std::shared_ptr<const Flags> flags) { task_->flags = std::move(flags); }

  /// Whether a task that is not ordered before the launch has touched the allocation.
  bool has_rivals(const Allocation& allocation) { return !region_of(allocation).rivals.empty(); }

  /// Comes before a strong read or an atomic, which may find another task's flag.
  void observing(WarpOrder& warp, const Record& record, Ordering ordering,
                 const Allocation& allocation);
  /// The runs count from the word at `base`.
  void accessed(const WarpOrder& warp, const Record& record, const Allocation& allocation,
                std::uint64_t base, std::span<const Run> runs);

  /// Comes after a releasing fence for the whole system.
  void fenced_for_system(WarpOrder& warp, LaneMask lanes);

  // A dependent launch's two instructions.
  void waited(WarpOrder& warp, LaneMask lanes);
  void triggered(WarpOrder& warp, LaneMask lanes);
  void cluster_finished(ClusterId cluster);

  /// Adds the accesses so far to the ledger. Other tasks may run after that.
  void publish(Shadow& shadow);
  /// Sets what the task's successors will know.
  void finish();

 private:
  static constexpr std::uint64_t kPageWords = 1024;

  struct Region {
    const Allocation* allocation = nullptr;
    std::vector<const Ledger::Layer*> rivals;
    std::vector<std::uint8_t> is_touched;  // By page.
    std::vector<std::uint64_t> touched;

    /// The runs count from the word `origin`.
    void note_pages(std::uint64_t origin, std::span<const Run> runs);
  };
  class Harvest;

  Region& region_of(const Allocation& allocation);
  void compare(const WarpOrder& warp, const Record& record, const Region& region,
               std::uint64_t base, std::span<const Run> runs);
  bool knows(const View& view, const Record& record, const Touch& earlier, std::uint64_t word,
             ByteMask bytes) const;
  void learn(WarpOrder& warp, LaneMask lanes, const Past& past, Ordering ordering, bool steers);
  boost::intrusive_ptr<Touch> touch_of(const Record& record, bool is_exact) const;
  void note_system_write(const WarpOrder& warp, const Record& record, std::uint64_t word);
  bool is_before_trigger(const Record& record) const;

  Ledger& ledger_;
  std::shared_ptr<Task> task_;
  const LaunchContext launch_;  // A copy, since the accesses are published after the launch.
  Findings& findings_;
  std::unordered_map<const Allocation*, Region> regions_;  // Since the last publish().
  std::array<Region*, 16> recent_{};
  std::unordered_map<ClusterId, Clock> triggers_;  // What was over at each cluster's first.
  std::unordered_set<ClusterId> waiters_;
  std::unordered_map<ClusterId, Knowledge> system_fences_;  // What each cluster's have released.
  bool triggers_after_wait_ = false;
  Knowledge awaited_;  // What a wait teaches.
};

}  // namespace gpusim::check
