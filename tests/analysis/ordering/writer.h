// Appends instructions to a program, each as PTX and as events.
#pragma once

#include <string>
#include <vector>

#include "tests/analysis/ordering/program.h"

namespace gpusim::test::ordering {

/// Lane i uses `first`, moved on by i strides.
struct Spread {
  Place first;
  int stride = 0;
};

struct Order {
  Sem sem = Sem::kWeak;
  Scope scope = Scope::kSys;
  bool is_volatile = false;  ///< Another spelling of .relaxed.sys.
};

struct Phase {
  Place mbarrier;
  int number = 0;
};

class Writer {
 public:
  explicit Writer(Program& program) : program_(program) {}

  void load(const Team& team, const Spread& at, Order order, Use use);
  /// No two writes store the same value. An atomic is an exchange whose result is dropped.
  void write(const Team& team, Action action, const Spread& at, Order order);
  void reset(const Team& team, const Spread& at, Order order);
  /// Loads words that are used, and stores something computed from them. Lanes that store to one
  /// word disagree.
  void move(const Team& team, const Spread& to, const Spread& from, Order order);
  /// Adds one to a flag, or stores `value`.
  void raise(const Team& team, Action action, const Place& flag, Order order, int value);
  /// Repeats a load, or an atomic that changes nothing, until the flag is at least `value`.
  void poll(const Team& team, Action action, const Place& flag, Order order, int value);
  void fence(const Team& team, Order order, bool sequential);
  void proxy_fence(const Team& team, bool shared, bool global);

  void warp_barrier(const Team& team);
  /// The lanes only meet.
  void vote(const Team& team);
  void block_barrier(int block);
  void named_barrier(const Team& from, const Team& to, int id, bool both_wait);
  /// Returns the barrier, for the wait.
  Place cluster_arrive(int cluster, Sem sem);
  void cluster_wait(int cluster, const Place& barrier);

  Place new_mbarrier(int block, int count);
  void arrive(const Team& team, const Phase& phase, Order order, int expected_bytes = 0);
  void arrive_after_copies(const Team& team, const Phase& phase);
  void wait(const Team& team, const Phase& phase, Order order);

  void copy(const Team& team, const Spread& to, const Spread& from);
  /// A copy to global memory has no phase.
  void bulk_copy(const Team& team, const Place& to, const Place& from, const Phase& phase = {});
  /// The same for one box of the tensor map. In global memory, the place is its first row.
  void tensor_copy(const Team& team, const Place& to, const Place& from, const Phase& phase = {});
  void store_async(const Team& team, const Spread& to, const Phase& phase);
  /// All of the block multiplies by the 256 bytes at `tile`, and drops the product.
  void multiply(const Place& tile);
  /// For Engine::kMatrix, this and the wait are by all of the team's block.
  void commit(const Team& team, Engine engine);
  void wait_group(const Team& team, Engine engine, int pending, bool reads_only);
  void exit_warp(const Team& team);
  void exit();

 private:
  std::string guard(const Team& team);
  static std::string block_guard(int block);
  /// Points %at at each lane's place, but for the first one's offset.
  std::string aim(const Team& team, const Spread& at) const;
  std::string new_result() const;
  unsigned new_value() { return 0x01010101U * ++writes_; }
  std::string address(const Team& team, const Place& place) const;
  std::string base(const Team& team, const Place& place) const;
  std::vector<Team> warps_of(int first_block, int blocks) const;
  Place new_barrier() { return {Place::kHardware, barriers_++, 1}; }
  void add_line(std::string text);
  void add_events(const std::vector<Team>& teams, const Event& event, int stride = 0);
  void add_group_step(const Team& team, const std::string& operation, const Event& event);
  void add_meeting(const std::vector<Team>& arriving, const std::vector<Team>& waiting,
                   const Place& barrier);

  Program& program_;
  std::vector<Thread> exited_;
  int barriers_ = 0;
  unsigned writes_ = 0;
};

}  // namespace gpusim::test::ordering
