// The ways in which one team lets another go on. Each is right, unless the dice make it slip.
// A slip never removes what the program needs in order to end.
#pragma once

#include <optional>
#include <vector>

#include "hwcheck/fuzz/dice.h"
#include "tests/analysis/ordering/writer.h"

namespace gpusim::test::ordering {

class Handover {
 public:
  Handover(hwcheck::Dice& dice, const Program& program, Writer& writer, unsigned slip_odds)
      : dice_(dice), program_(program), writer_(writer), slip_odds_(slip_odds) {}

  bool slips() { return dice_.one_in(slip_odds_); }
  int cluster_of(const Team& team) const { return team.block / program_.cluster_size; }
  /// Mostly the narrowest that holds both teams.
  Scope scope_for(const Team& a, const Team& b);

  /// Orders what `from` has done before what `to` will do.
  void pass(const Team& from, const Team& to);
  /// Does so for volatile and relaxed accesses only, with a flag that nobody acquires.
  void pass_strong_data(const Team& from, const Team& to);
  /// Orders the lanes of a team. Returns false if it slipped.
  bool gather(const Team& team);
  void cluster_barrier(int cluster);

  /// A phase that needs one arrival from each lane of `from`, and that `to` may then wait for.
  Phase next_phase(const Team& from, const Team& to);
  void arrive(const Team& from, const Team& to, const Phase& phase, int expected_bytes = 0);
  void wait(const Team& from, const Team& to, const Phase& phase);

 private:
  struct Flag {
    Place place;
    int value = 0;
    bool stored = false;
    bool narrow = false;  // Some write had less than .gpu scope.
  };
  struct Channel {
    Team from;
    Team to;
    Phase last;
  };

  Flag new_flag(int memory);
  void raise(const Team& team, Flag& flag, Action action, Order order);
  void release(const Team& from, const Team& to, Flag& flag, Scope scope);
  void acquire(const Team& from, const Team& to, const Flag& flag, Scope scope);
  void pass_by_flag(const Team& from, const Team& to);
  void acknowledge(const Team& from, const Team& to);
  void fence(const Team& team, Sem sem, Scope scope);
  Sem sem_or_slip(Sem sem);

  hwcheck::Dice& dice_;
  const Program& program_;
  Writer& writer_;
  unsigned slip_odds_;
  int flags_ = 0;
  int named_barriers_ = 0;
  std::optional<Flag> global_flag_;  // One that may be raised further.
  std::vector<Channel> channels_;    // Mbarriers that may go through another phase.
};

}  // namespace gpusim::test::ordering
