// An array in shared memory that tcgen05 reads through a descriptor which each case draws.
#pragma once

#include <cstdint>
#include <string>

#include "hwcheck/fuzz/case.h"
#include "ref/tcgen05/shared_matrix.h"

namespace gpusim::hwcheck::tcgen05 {

/// What an instruction reads through a descriptor.
struct Extent {
  ref::tcgen05::Packing packing;
  unsigned lines = 0;
  unsigned k = 0;
  bool is_mn_major = false;
};

struct Described {
  std::string name;
  unsigned bytes = 0;

  /// Returns a register with the descriptor. The array must have been declared.
  std::string descriptor(Probe& probe) const;
  /// A descriptor whose addresses count from the array's. Its atoms may overlap.
  std::uint64_t draw(Dice& dice, Case& drawn, const Extent& extent) const;
  /// The array of one block.
  ref::Memory in_block(State& state, unsigned block) const;
};

}  // namespace gpusim::hwcheck::tcgen05
