// What each launch of a trace did, read back from the operation log.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "gpusim/trace.h"

namespace gpusim::test {

struct WarpId {
  std::uint64_t cluster = 0;
  std::uint64_t rank = 0;  ///< Of the block in its cluster.
  std::uint64_t warp = 0;

  auto operator<=>(const WarpId&) const = default;
  bool same_block(const WarpId& other) const {
    return cluster == other.cluster && rank == other.rank;
  }
};

struct Range {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  unsigned lane = 0;
  bool shared = false;
  bool written = false;
};

struct Step {
  enum Kind { kAccess, kIssue, kComplete, kCommit, kWait, kMbarrier, kFence, kBarrier, kTensor };

  Kind kind = kAccess;
  int line = 0;
  std::string instruction;
  WarpId warp;
  std::uint64_t lanes = 0;
  std::vector<Range> ranges;

  std::uint64_t transfer = 0;  ///< Pairs an issue with its completion.
  std::uint64_t allowed_pending = 0;
  std::string action;          ///< On the mbarrier, or on tensor memory.
  std::uint64_t mbarrier = 0;  ///< Its address, or 0.
  std::uint64_t phase = 0;     ///< After the action.

  unsigned lowest_lane() const { return std::countr_zero(lanes); }
};

/// In the order in which they happened.
using Timeline = std::vector<Step>;

/// Runs `trace`, whose launches must have `module_text`, and visits each launch in turn.
void replay(const Trace& trace, const std::function<void(const Launch&, const Timeline&)>& visit);

}  // namespace gpusim::test
