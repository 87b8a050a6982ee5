// The unit of scheduling: blocks that are resident together, run by one host thread at a time.
// A launch without clusters has clusters of one block.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/core/machine/barrier.h"
#include "sim/core/machine/block.h"
#include "sim/core/machine/launch_context.h"
#include "sim/core/machine/launch_control.h"
#include "sim/core/machine/pacer.h"
#include "sim/core/machine/stall_detector.h"
#include "sim/core/machine/transfer_engine.h"

namespace gpusim {

class Turns;

class Cluster {
 public:
  enum class Status : std::uint8_t {
    kFinished,
    kPaused,   ///< It could go on, but lets others run in the middle of what it does.
    kPolling,  ///< It keeps watching global memory, and others should get a chance to write it.
    kStuck,    ///< It cannot go on until another cluster writes global memory.
  };

  Cluster(const LaunchContext& launch, Turns& turns);

  /// Makes this the first cluster of the lot that launch_control() has been given, which has place
  /// `ticket` in the order. Its warps pause only if it `interleaves`.
  void start(std::uint64_t ticket, bool interleaves);
  /// Runs until its lot is done, or it needs other clusters. Throws Fault.
  Status run();
  /// Others have written global memory since run() returned.
  void memory_changed();
  /// Lets time pass for warps that wait for the clock: 1/`share` of what they have waited so far.
  void skip_time(std::uint64_t share);

  const LaunchContext& launch() const { return launch_; }
  Dim3 position() const { return position_; }  ///< Among the clusters.
  unsigned size() const { return blocks_.size(); }
  Block& block(unsigned rank) { return *blocks_[rank]; }
  const Block& block(unsigned rank) const { return *blocks_[rank]; }
  ClusterBarrier& barrier() { return barrier_; }
  const ClusterBarrier& barrier() const { return barrier_; }
  TransferEngine& transfers() { return transfers_; }
  const TransferEngine& transfers() const { return transfers_; }
  Pacer& pacer() { return pacer_; }
  LaunchControl& launch_control() { return launch_control_; }
  /// See LaunchResult::was_steered.
  bool was_steered() const { return was_steered_before_ || pacer_.was_steered(); }

  /// Blocks until every earlier cluster has finished or stands aside. Whatever could tell in which
  /// order clusters run calls this first, which makes runs repeat at any thread count.
  void take_turn() {
    if (!has_turn_) await_turn();
  }
  bool has_turn() const { return has_turn_; }

  // What the warps report as they run.

  void count_steps(std::uint64_t steps, unsigned lanes) {
    stats_.warp_instructions += steps;
    stats_.thread_instructions += steps * lanes;
  }
  /// Notes progress: real work, or an event that a waiting thread could notice.
  void note_activity() { round_.active = round_.works = true; }
  /// A warp has used up its time slice.
  void note_long_run() {
    round_.active = true;
    ++round_.long_runs;
  }
  void note_pause(const Warp& warp) {
    round_.is_delayed = true;
    round_.pauses_for_device |= pacer_.awaits_device(warp);
  }
  /// A load has returned an old value, so a later one may see a change with no further write.
  void note_stale_read() { round_.is_delayed = true; }
  void note_write(Space space) {
    if (space != Space::kLocal) note_activity();
    if (space != Space::kGlobal) return;
    ++global_writes_;
    passed_wait_ = ended_wait_;
  }
  /// An atomic or another strong write has changed memory, and so may have freed a lock. Returns
  /// true if others should run now: a loop that retakes the lock at once would else keep it for
  /// ever.
  bool note_strong_write(Space space);
  void note_poll(Pc pc, PollTarget target, bool repeated);
  void warp_exited(const Warp& warp);
  void sleep(std::uint64_t nanoseconds) { slept_ += nanoseconds; }
  void print(const std::string& text);
  /// A random number below `bound`. The seed and the cluster's index fix the sequence.
  std::uint64_t random(std::uint64_t bound);

  /// Simulated time, in nanoseconds and cycles alike. It is deterministic, and grows at each call.
  std::uint64_t read_clock() { return stats_.warp_instructions + slept_ + ++clock_readings_; }
  std::uint64_t clock_readings() const { return clock_readings_; }
  const Stats& stats() const { return stats_; }
  const std::string& printed() const { return printed_; }
  std::uint64_t global_writes() const { return global_writes_; }
  std::uint64_t strong_writes() const { return strong_writes_; }
  /// Steps spent on nothing but polling since anything last happened.
  std::uint64_t idle_steps() const { return idle_steps_; }
  /// Whether the last round read the clock, and did nothing else but poll.
  bool awaits_clock() const { return awaits_clock_; }
  /// A poll at which the last run() stopped waiting for global memory, to go on and write some.
  std::optional<Pc> passed_wait() const { return passed_wait_; }

 private:
  // What happened while each warp had one time slice.
  struct Round {
    bool active = false;
    bool works = false;  // As `active`, but a loop that reads the clock does not count.
    bool reads_clock = false;
    unsigned long_runs = 0;
    bool awaits_cluster = false;  // A poll of shared memory saw no change.
    bool awaits_device = false;   // A poll of global memory saw no change.
    bool gives_way = false;       // Other clusters should run after this round.
    bool is_delayed = false;      // A warp paused or read a stale value, so nothing is stuck.
    bool pauses_for_device = false;
  };

  void start_next(bool interleaves);
  std::optional<Status> run_blocks();
  void await_turn();
  bool run_round();
  void run_slice(Warp& warp);
  void judge_clock(std::uint64_t steps);
  std::optional<Status> judge_round(std::uint64_t steps);
  bool has_counting_path();

  const LaunchContext& launch_;
  Turns& turns_;
  Patterns* patterns_ = nullptr;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Warp*> schedule_;
  ClusterBarrier barrier_;
  TransferEngine transfers_;
  Pacer pacer_;
  LaunchControl launch_control_;
  StallDetector stalls_;
  boost::container::flat_map<Pc, bool> counting_loops_;  // Remembers is_in_counting_loop().

  Dim3 position_;
  std::uint64_t ticket_ = 0;
  std::uint64_t steps_since_pulse_ = 0;
  bool has_turn_ = false;
  bool was_steered_before_ = false;  // By an earlier cluster of the lot.
  unsigned live_warps_ = 0;
  Stats stats_;
  std::string printed_;
  std::uint64_t slept_ = 0;
  std::uint64_t clock_readings_ = 0;
  std::uint64_t random_state_ = 0;

  Round round_;
  std::uint64_t global_writes_ = 0;
  std::uint64_t strong_writes_ = 0;
  std::uint64_t idle_steps_ = 0;
  std::uint64_t waited_for_clock_ = 0;  // The time since anything last happened.
  bool awaits_clock_ = false;
  std::optional<Pc> awaited_poll_;  // The last poll of global memory that saw no change.
  std::optional<Pc> ended_wait_;    // That poll, once it has seen one.
  std::optional<Pc> passed_wait_;
  std::uint64_t waiting_rounds_ = 0;
  std::uint64_t global_polls_ = 0;
  std::uint64_t global_poll_allowance_ = 0;
  bool watches_global_memory_ = false;  // Some poll of global memory has seen no change.
};

}  // namespace gpusim
