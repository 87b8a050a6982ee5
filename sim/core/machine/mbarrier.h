// Barriers in shared memory that count arrivals and bytes, phase by phase.
#pragma once

#include <cstdint>
#include <string>

#include "sim/core/machine/access.h"

namespace gpusim {

struct InFlight;

struct Mbarrier {
  static constexpr std::uint32_t kMaxCount = (1U << 20) - 1;

  std::uint64_t phase = 0;     ///< How many phases have completed.
  std::uint32_t expected = 0;  ///< Arrivals in each later phase.
  std::uint32_t pending = 0;   ///< Arrivals that this phase still needs.
  std::uint64_t bytes_expected = 0;
  std::uint64_t bytes_delivered = 0;

  std::int64_t bytes_outstanding() const {
    return static_cast<std::int64_t>(bytes_expected - bytes_delivered);
  }
  /// The 64 bits that stand for this state in memory, and in an arrival's token.
  std::uint64_t bits() const;
  static unsigned parity_of(std::uint64_t bits);
  static std::uint32_t pending_of(std::uint64_t bits);
  /// For reports: "phase 2 has 1 of 4 arrivals pending, and 512 bytes delivered of 1024 expected".
  std::string describe() const;
};

/// What one thread, or one transfer, does to an mbarrier.
struct MbarrierAction {
  enum class Kind : std::uint8_t { kInit, kInvalidate, kUpdate, kTest };

  Kind kind = Kind::kUpdate;
  std::uint64_t address = 0;  ///< Generic, from locate_mbarrier().
  LaneMask lanes = 0;         ///< Several for a test, or for an init that all repeat.
  Ordering ordering;
  const InFlight* transfer = nullptr;  ///< The signalling transfer; null for a thread's action.

  // An update applies these in order. For kInit, `arrivals` is the count.
  std::uint32_t expect_bytes = 0;
  std::uint32_t deliver_bytes = 0;
  std::uint32_t extra_pending = 0;
  std::uint32_t dropped = 0;
  std::uint32_t arrivals = 0;
  bool must_not_complete = false;
  bool is_commit = false;  ///< The arrival waits for its thread's pipeline; see TensorAction.

  unsigned parity = 0;  ///< The parity of the phase that a test asks about.
};

/// The generic address of an mbarrier. Stops the run unless it is an aligned one in shared memory.
std::uint64_t locate_mbarrier(Warp& warp, const Op& op, unsigned lane, std::uint64_t address,
                              Space space);

/// Performs anything but a test. Returns the bits from before. Misuse stops the run.
std::uint64_t apply(Warp& warp, const Op& op, const MbarrierAction& action);

/// Whether the phase has completed, after landing the transfers that could complete it.
bool test(Warp& warp, const Op& op, const MbarrierAction& action);

}  // namespace gpusim
