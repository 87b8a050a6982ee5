// One atom or red, by the threads of two blocks.
#pragma once

#include "ref/reduction.h"
#include "tests/properties/cases/kernel.h"

namespace gpusim::cases {

struct Atomic {
  /// Where each thread's registers hold cas's new value, and what atom returns. The operand is at
  /// 0.
  static constexpr unsigned kSwapAt = 16;
  static constexpr unsigned kReturnedAt = 32;

  ref::State initial;
  bool returns = false;  ///< atom, not red.
  ref::Reduction reduction;
  unsigned packing = 1;  ///< 2 for f16x2 and bf16x2.
  unsigned count = 1;    ///< Of the vector.
  Addressing addressing;
  std::string_view semantics;
  std::string_view scope;
  std::vector<unsigned> offsets;
  std::vector<unsigned> active;

  unsigned elements() const { return count * packing; }
};

Atomic random_atomic(Dice& dice, bool returns);
Trace to_trace(const Atomic& atomic);

}  // namespace gpusim::cases
