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
};

struct Phase {
  Place mbarrier;
  int number = 0;
};

class Writer {
 public:
  explicit Writer(Program& program) : program_(program) {}

  /// No two writes store the same value.
  void access(const Team& team, Action action, const Spread& at, Order order);
  /// Adds one to a flag, or stores `value`.
  void raise(const Team& team, Action action, const Place& flag, Order order, int value);
  /// Repeats a load, or an atomic that changes nothing, until the flag is at least `value`.
  void poll(const Team& team, Action action, const Place& flag, Order order, int value);
  void fence(const Team& team, Order order, bool sequential);
  void proxy_fence(const Team& team, bool shared, bool global);

  void warp_barrier(const Team& team);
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
  void commit(const Team& team, bool bulk);
  void wait_group(const Team& team, bool bulk, int pending, bool reads_only);
  void exit_warp(const Team& team);
  void exit();

 private:
  std::string guard(const Team& team);
  std::string address(const Team& team, const Place& place) const;
  std::string base(const Team& team, const Place& place) const;
  std::vector<Team> warps_of(int first_block, int blocks) const;
  Place new_barrier() { return {Place::kHardware, barriers_++, 1}; }
  void add_line(std::string text);
  void add_events(const std::vector<Team>& teams, const Event& event, int stride = 0);
  void add_meeting(const std::vector<Team>& arriving, const std::vector<Team>& waiting,
                   const Place& barrier);

  Program& program_;
  std::vector<Thread> exited_;
  int barriers_ = 0;
  unsigned writes_ = 0;
};

}  // namespace gpusim::test::ordering
