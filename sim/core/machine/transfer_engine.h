// A cluster's transfers that have been issued and have not yet landed.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <vector>

#include "sim/core/machine/transfer.h"

namespace gpusim {

struct InFlight {
  Transfer transfer;
  std::uint64_t id = 0;  ///< Counts the cluster's transfers in the order of issue.
  Warp* warp = nullptr;
  const Op* op = nullptr;
  LaneMask lanes = 0;  ///< The lanes whose part has not landed.
  /// For each lane, how many groups it had committed to the queue before.
  std::array<std::uint32_t, kMaxLanes> group{};
};

class TransferEngine {
 public:
  void reset(unsigned warps);

  void issue(Warp& warp, const Op& op, LaneMask lanes, Transfer transfer);
  void commit(const Warp& warp, LaneMask lanes, GroupQueue queue);
  void wait(const Warp& warp, LaneMask lanes, GroupQueue queue, std::uint32_t allowed_pending);

  /// Each lands one transfer, and returns false if there is none.
  bool land_next_for(std::uint64_t barrier);
  bool land_oldest();

  std::size_t size() const { return in_flight_; }

 private:
  using Flights = std::list<InFlight>;
  struct Queue {
    Flights flights;
    std::array<std::uint32_t, kMaxLanes> commits{};
  };

  Queue& queue_of(const Warp& warp, GroupQueue queue);
  /// Returns the flight after `flight`.
  Flights::iterator land(Flights& flights, Flights::iterator flight, LaneMask lanes);

  std::vector<Queue> queues_;  // kGroupQueues for each warp.
  Flights signalling_;         // The transfers that complete on an mbarrier.
  std::uint64_t next_id_ = 0;
  std::size_t in_flight_ = 0;
  std::size_t pieces_in_flight_ = 0;
};

}  // namespace gpusim
