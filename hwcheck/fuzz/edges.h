// Operands that aim at boundaries.
#pragma once

#include <cstddef>
#include <vector>

#include "hwcheck/fuzz/dice.h"
#include "ref/memory.h"

namespace gpusim::hwcheck {

/// Mostly an extreme, a tie, a subnormal, an infinity or a NaN. It takes one choice.
ref::Word edge_value(Dice& dice, ref::Type type);
void fill_with_edges(Dice& dice, ref::Type type, ref::Place start, std::size_t bytes);
void fill_with_edges(Dice& dice, ref::Type type, ref::Memory& memory);

/// A predicate for each thread: all true, one true, a prefix, or scattered. Never all false.
std::vector<unsigned> thread_mask(Dice& dice, unsigned threads);

/// For each thread, the offset of one of `slots` slots of `size` bytes: in order, strided, reversed
/// or shuffled. `sharers` threads get each slot, as long as there are enough slots.
std::vector<unsigned> slot_offsets(Dice& dice, unsigned threads, unsigned slots, unsigned size,
                                   unsigned sharers = 1);

}  // namespace gpusim::hwcheck
