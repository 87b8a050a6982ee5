#include "ref/amd/atomic.h"

#include <cmath>
#include <map>

#include "ref/reduction.h"

namespace gpusim::ref::amd {
namespace {

/// One of a float type's values.
struct Float {
  Type type;
  Word bits;

  Word quiet_bit() const { return Word{1} << (type.fraction_bits - 1); }
  Word magnitude() const { return bits & ~type.sign_bit(); }
  double number() const { return to_number(type, bits); }
  bool is_nan() const { return std::isnan(number()); }
  bool is_signalling() const { return is_nan() && (bits & quiet_bit()) == 0; }
  bool is_denormal() const { return magnitude() != 0 && magnitude() < 2 * quiet_bit(); }
  Word quieted() const { return bits | quiet_bit(); }
  Float flushed_if(bool flushes) const {
    return {type, flushes && is_denormal() ? bits & type.sign_bit() : bits};
  }
  /// Minus zero is less than zero.
  bool operator<(const Float& other) const {
    return number() < other.number() || (bits == type.sign_bit() && other.bits == 0);
  }
};

enum class Side { kInput, kResult };

bool flushes(const Atomic& atomic, Side side) {
  const bool follows_mode = atomic.is_in_lds &&
                            !(atomic.is_flat && atomic.chip == Chip::kGfx1250) &&
                            !(atomic.op == AtomicOp::kAdd && atomic.type == kF64);
  const unsigned bit = (atomic.type == kF32 ? 0 : 2) + (side == Side::kInput ? 0 : 1);
  return follows_mode && (atomic.denormals >> bit & 1) == 0;
}

Word float_sum(const Atomic& atomic, Float a, Float b) {
  if (a.is_nan()) return a.quieted();
  if (b.is_nan()) return b.quieted();
  const bool flushes_inputs = flushes(atomic, Side::kInput);
  const double sum = a.flushed_if(flushes_inputs).number() + b.flushed_if(flushes_inputs).number();
  if (std::isnan(sum)) return Float{a.type, a.bits | b.bits}.quieted();  // Of opposite infinities.
  return Float{a.type, from_number(a.type, sum)}.flushed_if(flushes(atomic, Side::kResult)).bits;
}

Word float_extreme(const Atomic& atomic, Float a, Float b) {
  const bool is_gfx9 = atomic.chip != Chip::kGfx1250;
  if (is_gfx9 && a.is_signalling()) return a.quieted();
  if (is_gfx9 && b.is_signalling()) return b.quieted();
  const Float x = a.flushed_if(flushes(atomic, Side::kInput));
  const Float y = b.flushed_if(flushes(atomic, Side::kInput));
  const bool first_wins = y.is_nan() || (!x.is_nan() && (x < y) == (atomic.op == AtomicOp::kMin));
  if (is_gfx9) return first_wins ? a.bits : b.bits;
  return first_wins ? x.bits : y.bits;
}

Word update_float(const Atomic& atomic, Float old, Float data, Float second) {
  if (atomic.op == AtomicOp::kAdd) return float_sum(atomic, old, data);
  if (atomic.op != AtomicOp::kCompareSwap) return float_extreme(atomic, old, data);
  return old.number() == second.number() ? data.bits : old.bits;
}

Word update_integer(AtomicOp op, Type type, Word old, Word data, Word second) {
  const Word bias = type.is_signed() ? type.sign_bit() : 0;
  switch (op) {
    case AtomicOp::kAdd:
      return old + data;
    case AtomicOp::kSub:
      return old - data;
    case AtomicOp::kReverseSub:
      return data - old;
    case AtomicOp::kConditionalSub:
      return old >= data ? old - data : old;
    case AtomicOp::kClampedSub:
      return old >= data ? old - data : 0;
    case AtomicOp::kMin:
      return (old ^ bias) < (data ^ bias) ? old : data;
    case AtomicOp::kMax:
      return (old ^ bias) > (data ^ bias) ? old : data;
    case AtomicOp::kInc:
      return old >= data ? 0 : old + 1;
    case AtomicOp::kDec:
      return old == 0 || old > data ? data : old - 1;
    case AtomicOp::kAnd:
      return old & data;
    case AtomicOp::kOr:
      return old | data;
    case AtomicOp::kXor:
      return old ^ data;
    case AtomicOp::kMaskOr:
      return (old & ~data) | second;
    case AtomicOp::kCompareSwap:
      return old == second ? data : old;
    case AtomicOp::kSwap:
      break;
  }
  return data;
}

bool are_settled_floats(const Atomic& atomic, Float a, Float b) {
  if (atomic.op == AtomicOp::kCompareSwap) return true;
  // Nobody says which of the two is the first operand.
  if (a.is_nan() && b.is_nan()) return false;
  if (atomic.chip == Chip::kGfx1250) return true;
  if (atomic.op != AtomicOp::kAdd) {
    const bool flushed = flushes(atomic, Side::kInput);
    return a.bits == b.bits || a.flushed_if(flushed).bits != b.flushed_if(flushed).bits;
  }
  if (std::isinf(a.number()) && a.number() == -b.number()) return false;
  const Float sum{a.type, float_sum(atomic, a, b)};
  const bool has_denormal = a.is_denormal() || b.is_denormal() || sum.is_denormal();
  return atomic.is_in_lds || atomic.type != kF32 || !has_denormal;
}

Float element_of(Type type, Word word, unsigned shift) {
  return {type, word >> shift & type.all_ones()};
}

Place result_of(const AtomicLanes& lanes, std::size_t lane) {
  return {*lanes.returned, lane * lanes.returned->size() / lanes.reaches.size()};
}

Update update_of(const Atomic& atomic, const AtomicLanes& lanes, std::size_t lane) {
  const Place operands{lanes.operands};
  return {operands.get(atomic.word(), 2 * lane), operands.get(atomic.word(), 2 * lane + 1)};
}

}  // namespace

Word update(const Atomic& atomic, Word old, Word data, Word second) {
  const Type type = atomic.type;
  if (!type.is_float()) return update_integer(atomic.op, type, old, data, second) & type.all_ones();
  Word result = 0;
  for (unsigned shift = 0; shift < atomic.word().bits; shift += type.bits) {
    result |= update_float(atomic, element_of(type, old, shift), element_of(type, data, shift),
                           element_of(type, second, shift))
              << shift;
  }
  return result;
}

bool is_settled(const Atomic& atomic, Word old, Word data) {
  const Type type = atomic.type;
  for (unsigned shift = 0; type.is_float() && shift < atomic.word().bits; shift += type.bits) {
    if (!are_settled_floats(atomic, element_of(type, old, shift), element_of(type, data, shift))) {
      return false;
    }
  }
  return true;
}

void apply(const Atomic& atomic, const AtomicLanes& lanes, Memory& memory) {
  for (std::size_t lane = 0; lane < lanes.reaches.size(); ++lane) {
    const auto& reach = lanes.reaches[lane];
    if (!reach) continue;
    Word old = 0;
    if (reach->bytes != 0) {
      const Place word{memory, reach->offset};
      const Update given = update_of(atomic, lanes, lane);
      old = word.get(atomic.word());
      word.set(atomic.word(), 0, update(atomic, old, given.operand, given.swap));
    }
    if (lanes.returned != nullptr) result_of(lanes, lane).set(atomic.word(), 0, old);
  }
}

bool has_order(const Atomic& atomic, const AtomicLanes& lanes, Memory before, Memory& after) {
  std::map<std::size_t, std::vector<Update>> crowds;
  for (std::size_t lane = 0; lane < lanes.reaches.size(); ++lane) {
    const auto& reach = lanes.reaches[lane];
    if (!reach || reach->bytes == 0) continue;
    Update& given = crowds[reach->offset].emplace_back(update_of(atomic, lanes, lane));
    if (lanes.returned != nullptr) given.returned = result_of(lanes, lane).get(atomic.word());
  }
  const auto step = [&](Word old, const Update& given) {
    return update(atomic, old, given.operand, given.swap);
  };
  for (const auto& [offset, crowd] : crowds) {
    const Place word{before, offset};
    const Word last = Place{after, offset}.get(atomic.word());
    if (!is_serializable(step, false, word.get(atomic.word()), crowd, last)) return false;
    word.set(atomic.word(), 0, last);
  }
  return before == after;
}

void count_lanes(Exec exec, int step, Place counter, Memory& returned) {
  const Word old = counter.get(kB32);
  for (std::size_t lane = 0; lane < returned.size() / 4; ++lane) {
    if (!is_on(exec, lane)) continue;
    Place{returned}.set(kB32, lane, old);
    counter.set(kB32, 0, counter.get(kB32) + step);
  }
}

void arrive(Place barrier, std::uint64_t count) {
  const std::uint64_t pending = kPendingCount.get(barrier);
  if (count <= pending) return kPendingCount.set(barrier, pending - count);
  kPhase.set(barrier, kPhase.get(barrier) - 1);
  kPendingCount.set(barrier, kReloadCount.get(barrier));
}

}  // namespace gpusim::ref::amd
