// Rounds of barriers among the warps of a block. In round r each thread that takes part first
// stores the word at 16 r of its registers to its own word of shared memory. Each that waits then
// reads its sender's word into the register after that, and puts bar.red's result in the next.
#pragma once

#include <optional>

#include "ref/barrier.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct BarrierRound {
  enum Role { kWaits, kArrives, kAbsent };

  unsigned id = 0;
  bool whole_block = true;  ///< Then the instruction gives no thread count.
  std::string_view name;    ///< "bar" or "barrier".
  std::vector<Role> roles;  ///< Of each warp.
  std::optional<ref::BarrierReduction> reduction;
  bool negates = false;
  std::vector<unsigned> predicates;
  std::vector<unsigned> senders;  ///< Of each thread.

  Role role_of(unsigned thread) const { return roles[thread / ref::kWarpSize]; }
};

struct Barriers {
  ref::State initial;
  std::vector<BarrierRound> rounds;
};

Barriers random_barriers(Dice& dice);
Trace to_trace(const Barriers& barriers);

}  // namespace gpusim::cases
