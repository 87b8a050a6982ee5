// The barriers that count warps: a block's numbered ones, and the cluster's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/machine/kernel.h"

namespace gpusim {

class Block;

/// What a reducing barrier tells the threads that it releases.
struct BarrierVotes {
  std::uint32_t yes = 0;
  std::uint32_t voters = 0;
};

/// One warp's arrival, for all its live lanes. Those that wait are already blocked.
struct BarrierArrival {
  static constexpr unsigned kCluster = ~0U;

  unsigned barrier = 0;                ///< Its number, or kCluster.
  std::optional<std::uint32_t> warps;  ///< How many take part; by default all that have not exited.
  bool waits = true;
  bool aligned = false;  ///< The program promises that all threads execute this same instruction.
  bool releases = true;  ///< It orders the warp's earlier accesses.
  BarrierVotes votes;
  /// Hands the votes to a path that waited at `op`.
  void (*deliver)(Warp& warp, const Op& op, LaneMask lanes, BarrierVotes votes) = nullptr;
};

class BlockBarrier {
 public:
  void reset();
  void arrive(Warp& warp, const Op& op, const BarrierArrival& arrival);
  /// Waits for a barrier at which the warp arrived earlier. Its lanes must already be blocked.
  void wait(Warp& warp, unsigned number);
  /// Releases the waiting warps if no more are to come.
  void complete_if_due(const Block& block);

  bool holds(const Warp& warp) const;
  /// For reports: "64 of 128 threads have arrived".
  std::string describe(unsigned live_warps, unsigned warp_size) const;

 private:
  struct Waiter {
    Warp* warp;
    decltype(BarrierArrival::deliver) deliver;
    bool came_later = false;
  };

  unsigned expected(unsigned live_warps, unsigned all_warps) const;

  unsigned number_ = 0;
  std::optional<std::uint32_t> warps_;
  unsigned arrived_ = 0;
  std::uint64_t passers_ = 0;  // By index, the warps that have arrived and gone on.
  BarrierVotes votes_;
  std::vector<Waiter> waiters_;
};

/// The cluster's barrier, whose arrival and wait are separate. Warps go by index_in_cluster().
class ClusterBarrier {
 public:
  void reset(unsigned warps);
  void arrive(Warp& warp, const Op& op, const BarrierArrival& arrival);
  /// The warp's lanes must already be blocked.
  void wait(Warp& warp);
  void warp_exited(const Warp& warp);

  unsigned missing_warps() const { return missing_; }

 private:
  enum class State : std::uint8_t { kIdle, kArrived, kMayPass, kExited };

  void count_in(const Warp& warp, State state);

  std::vector<State> states_;
  std::vector<Warp*> waiters_;
  unsigned missing_ = 0;
};

}  // namespace gpusim
