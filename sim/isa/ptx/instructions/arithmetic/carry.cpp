// Extended-precision integer arithmetic: sums that read or write the thread's carry flag.
//
// The GPU subtracts by adding the complement, so after a subtraction the flag means "no borrow".
// That shows only in code that mixes additions and subtractions in one chain.
#include "sim/isa/ptx/instructions/arithmetic/integer.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

enum class Sum : std::uint8_t { kAdd, kSubtract, kMultiplyAdd };

struct Chain {
  Sum sum;
  bool reads_carry;
  bool writes_carry;
  bool high_product;
  bool has_sign;
};

enum CarrySlot : unsigned { kSum, kCarry, kFirstTerm, kSecondTerm, kThirdTerm };

template <class T>
std::pair<T, T> terms(const Warp& warp, const Op& op, unsigned lane) {
  const auto& chain = op.detail<Chain>();
  const T a = operand<T>(warp, op, kFirstTerm, lane);
  const T b = operand<T>(warp, op, kSecondTerm, lane);
  if (chain.sum != Sum::kMultiplyAdd) return {a, chain.sum == Sum::kSubtract ? ~b : b};
  const T high = chain.has_sign ? multiply_high<std::make_signed_t<T>>(a, b) : multiply_high(a, b);
  return {chain.high_product ? high : a * b, operand<T>(warp, op, kThirdTerm, lane)};
}

template <class T>
void add_with_carry(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& chain = op.detail<Chain>();
  const LaneMask implied = chain.sum == Sum::kSubtract ? kFullWarp : 0;
  const LaneMask carry_in = chain.reads_carry ? warp.predicate(op.slots[kCarry]) : implied;
  LaneMask carry_out = 0;
  for (const unsigned lane : EachLane(lanes)) {
    const auto [x, y] = terms<T>(warp, op, lane);
    const Doubled<T> sum = Doubled<T>{x} + y + (has_lane(carry_in, lane) ? 1 : 0);
    write_lane(warp.row(op.slots[kSum]), lane, static_cast<T>(sum));
    carry_out |= static_cast<LaneMask>(sum >> kBits<T>) << lane;
  }
  if (chain.writes_carry) warp.set_predicate(op.slots[kCarry], carry_out, lanes);
}

template <Sum kSum, bool kReadsCarry>
void decode_chain(Decoder& in) {
  const Type type = in.type();
  in.write(0, type);
  in.update_carry();
  in.read(1, type);
  in.read(2, type);
  if (kSum == Sum::kMultiplyAdd) in.read(3, type);
  in.emit(bit_width(type) == 64 ? add_with_carry<U64> : add_with_carry<U32>,
          Chain{kSum, kReadsCarry, in.has("cc"), in.has("hi"), is_signed(type)});
}

}  // namespace

Forms carry_forms() {
  return {
      {"add cc u32|s32|u64|s64", kSm75, decode_chain<Sum::kAdd, false>, kAdds},
      {"addc {cc} u32|s32|u64|s64", kSm75, decode_chain<Sum::kAdd, true>},
      {"sub cc u32|s32|u64|s64", kSm75, decode_chain<Sum::kSubtract, false>, kOffsetsFirst},
      {"subc {cc} u32|s32|u64|s64", kSm75, decode_chain<Sum::kSubtract, true>},
      {"mad hi|lo cc u32|s32|u64|s64", kSm75, decode_chain<Sum::kMultiplyAdd, false>,
       kMultipliesAndAdds},
      {"madc hi|lo {cc} u32|s32|u64|s64", kSm75, decode_chain<Sum::kMultiplyAdd, true>},
  };
}

}  // namespace gpusim::ptx::arithmetic
