// The optional .and, .or or .xor that joins an instruction's test with a predicate operand.
#pragma once

#include "sim/isa/ptx/instructions/arithmetic/lanewise.h"

namespace gpusim::ptx::arithmetic {

class Join {
 public:
  /// Binds operand `position` if the instruction has one of the three modifiers.
  Join(Decoder& in, unsigned position)
      : logic_(in.choose<Logic>({{"and", kAnd}, {"or", kOr}, {"xor", kXor}}, kNone)),
        flip_(logic_ == kNone ? 0 : in.read_negatable(position)) {}

  bool is_absent() const { return logic_ == kNone; }
  /// `index` is where the predicate was bound.
  LaneMask apply(LaneMask test, const Warp& warp, const Op& op, unsigned index) const {
    if (logic_ == kNone) return test;
    const LaneMask other = warp.predicate(op.slots[index]) ^ flip_;
    if (logic_ == kAnd) return test & other;
    return logic_ == kOr ? test | other : test ^ other;
  }

 private:
  enum Logic : std::uint8_t { kNone, kAnd, kOr, kXor };

  Logic logic_;
  U32 flip_;
};

/// The lanes for which `test(lane)` is all ones rather than zero.
template <class Test>
LaneMask lanes_where(Test test) {
  U32 lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= test(lane) & kLaneBits[lane];
  return lanes;
}

constexpr U32 all_ones_if(bool condition) { return 0U - static_cast<U32>(condition); }

}  // namespace gpusim::ptx::arithmetic
