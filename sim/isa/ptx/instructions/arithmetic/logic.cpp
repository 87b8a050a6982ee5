// Logic on bits and on predicates, and shifts.
#include <functional>

#include "sim/isa/ptx/instructions/arithmetic/predicate.h"
#include "sim/isa/ptx/instructions/arithmetic/shift.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

template <class Logic>
U32 bitwise(U32 a, U32 b) {
  return Logic{}(a, b);
}
template <class Logic>
Words bitwise_words(Words a, Words b) {
  return {Logic{}(a.low, b.low), Logic{}(a.high, b.high)};
}
U32 complement(U32 a) { return ~a; }
Words complement_words(Words a) { return {~a.low, ~a.high}; }

template <class T>
T is_zero(T a) {
  return a == 0 ? 1 : 0;
}

struct Negations {
  LaneMask a;
  LaneMask b;
};

template <class Logic>
void combine_predicates(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& flip = op.detail<Negations>();
  const LaneMask a = warp.predicate(op.slots[1]) ^ flip.a;
  const LaneMask b = warp.predicate(op.slots[2]) ^ flip.b;
  warp.set_predicate(op.slots[0], Logic{}(a, b), lanes);
  warp.go_on(op, lanes);
}

template <class Logic>
void decode_predicate_logic(Decoder& in) {
  in.write(0, Type::kPred);
  in.emit(combine_predicates<Logic>, Negations{in.read_negatable(1), in.read_negatable(2)});
}

void flip_predicate(Warp& warp, const Op& op, LaneMask lanes) {
  warp.set_predicate(op.slots[0], warp.predicate(op.slots[1]) ^ op.detail<LaneMask>(), lanes);
}

void decode_predicate_not(Decoder& in) {
  in.write(0, Type::kPred);
  in.emit(flip_predicate, in.read_negatable(1) ^ kFullWarp);
}

struct TruthTable {
  explicit TruthTable(Decoder& in) : entries(static_cast<U32>(in.immediate(4))) {}
  U32 entries;
};

U32 look_up(const TruthTable& table, U32 a, U32 b, U32 c) {
  const auto pick = [](U32 by, U32 set, U32 clear) { return (by & set) | (~by & clear); };
  const auto entry = [&](unsigned index) { return 0U - (table.entries >> index & 1); };
  const auto by_c = [&](unsigned index) { return pick(c, entry(index + 1), entry(index)); };
  return pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)));
}

struct TestedLookUp {
  TruthTable table;
  Join join;
};

void look_up_and_test(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& detail = op.detail<TestedLookUp>();
  LaneMask nonzero = 0;
  for (const unsigned lane : EachLane(lanes)) {
    const U32 result = look_up(detail.table, operand<U32>(warp, op, 1, lane),
                               operand<U32>(warp, op, 2, lane), operand<U32>(warp, op, 3, lane));
    write_lane(warp.row(op.slots[0]), lane, result);
    if (result != 0) nonzero |= lane_bit(lane);
  }
  warp.set_predicate(op.slots[4], detail.join.apply(nonzero, warp, op, 5), lanes);
}

void decode_tested_look_up(Decoder& in) {
  Lanes<look_up>::bind(in);
  in.write_paired_predicate(0);
  in.emit(look_up_and_test, TestedLookUp{TruthTable(in), Join(in, 5)});
}

template <class High>
Words shift_words_right(Words a, U32 amount) {
  const auto high = static_cast<High>(a.high);
  const U32 near = shift_right(a.low, amount) | shift_left(a.high, 32 - amount);
  const U32 far = shift_right(high, amount - 32);
  return {amount < 32 ? near : far, static_cast<U32>(shift_right(high, amount))};
}

U32 funnel_left(const AmountMode& mode, U32 low, U32 high, U32 amount) {
  return shift_words_left({low, high}, mode.limit(amount)).high;
}
U32 funnel_right(const AmountMode& mode, U32 low, U32 high, U32 amount) {
  return shift_words_right<U32>({low, high}, mode.limit(amount)).low;
}

template <class Logic>
void add_logic_forms_of(const std::string& opcode, const Traits& traits, Forms& forms) {
  forms.push_back({opcode + " pred", kSm75, decode_predicate_logic<Logic>, traits});
  forms.push_back({opcode + " b16|b32", kSm75, lanewise<bitwise<Logic>>, traits});
  forms.push_back({opcode + " b64", kSm75, lanewise<bitwise_words<Logic>>, traits});
}

}  // namespace

Forms logic_forms() {
  Forms forms{
      {"not pred", kSm75, decode_predicate_not, kMovesBits},
      {"not b16|b32", kSm75, lanewise<complement>, kMovesBits},
      {"not b64", kSm75, lanewise<complement_words>, kMovesBits},
      {"cnot b16", kSm75, lane_by_lane<is_zero<U16>>},
      {"cnot b32", kSm75, lane_by_lane<is_zero<U32>>},
      {"cnot b64", kSm75, lane_by_lane<is_zero<U64>>},
      {"lop3 b32", kSm75, lanewise<look_up>, kMovesBits},
      {"lop3 and|or b32", kSm75, decode_tested_look_up, kMovesBits},

      {"shl b16", kSm75, lanewise<shift_left<U16>>, kMovesBits},
      {"shl b32", kSm75, lanewise_often_constant<shift_left<U32>>, kMovesBits},
      {"shl b64", kSm75, lanewise_often_constant<shift_words_left>, kMovesBits},
      {"shr b16|u16", kSm75, lanewise<shift_right<U16>>, kMovesBits},
      {"shr b32|u32", kSm75, lanewise_often_constant<shift_right<U32>>, kMovesBits},
      {"shr b64|u64", kSm75, lanewise_often_constant<shift_words_right<U32>>, kMovesBits},
      {"shr s16", kSm75, lanewise<shift_right<S16>>, kMovesBits},
      {"shr s32", kSm75, lanewise_often_constant<shift_right<S32>>, kMovesBits},
      {"shr s64", kSm75, lanewise_often_constant<shift_words_right<S32>>, kMovesBits},
      {"shf l clamp|wrap b32", kSm75, lanewise_often_constant<funnel_left>, kMovesBits},
      {"shf r clamp|wrap b32", kSm75, lanewise_often_constant<funnel_right>, kMovesBits},
  };
  add_logic_forms_of<std::bit_and<>>("and", kKeepsAddress, forms);
  add_logic_forms_of<std::bit_or<>>("or", kKeepsAddress, forms);
  add_logic_forms_of<std::bit_xor<>>("xor", kAdds, forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
