#include "sim/isa/amd/instructions/atomic_update.h"

#include <cmath>
#include <cstring>

#include "sim/core/machine/cluster.h"

namespace gpusim::amd {
namespace {

using numeric::FloatFormat;
using U64 = std::uint64_t;

U64 on_integers(AtomicKind kind, U64 old, U64 value, U64 second) {
  const U64 sign = U64{1} << (8 * kind.bytes - 1);
  switch (kind.operation) {  // clang-format off
    case kAdd: return old + value;
    case kSubtract: return old - value;
    case kReverseSubtract: return value - old;
    case kSignedMin: return (value ^ sign) < (old ^ sign) ? value : old;
    case kSignedMax: return (value ^ sign) > (old ^ sign) ? value : old;
    case kMin: return std::min(old, value);
    case kMax: return std::max(old, value);
    case kAnd: return old & value;
    case kOr: return old | value;
    case kXor: return old ^ value;
    case kIncrement: return old >= value ? 0 : old + 1;
    case kDecrement: return old == 0 || old > value ? value : old - 1;
    case kConditionalSubtract: return old >= value ? old - value : old;
    case kClampedSubtract: return old >= value ? old - value : 0;
    case kCompareSwap: return old == second ? value : old;
    case kMaskOr: return (old & ~value) | second;
    default: return value;
  }  // clang-format on
}

/// Float atomics round to nearest even. Only LDS follows MODE on denormals, and never for f64 sums.
class FloatUnit {
 public:
  FloatUnit(const Warp& warp, const Op& op, const Atomic& atomic, bool in_lds)
      : warp_(warp),
        op_(op),
        kind_(atomic.kind),
        format_(kind_.format),
        is_gfx9_(atomic.address.is_gfx9),
        in_lds_(in_lds) {
    const bool follows_mode = in_lds && (is_gfx9_ || atomic.address.segment == Segment::kLds) &&
                              !(format_ == numeric::kF64 && kind_.operation == kFloatAdd);
    const unsigned kept =
        format_ == numeric::kF32 ? mode(warp).denormals32() : mode(warp).denormals16_64();
    flushes_inputs_ = follows_mode && (kept & 1) == 0;
    flushes_results_ = follows_mode && (kept & 2) == 0;
  }

  U64 operator()(U64 old, U64 value, U64 second, unsigned lane) {
    lane_ = lane;
    if (kind_.operation == kFloatCompareSwap) return number(old) == number(second) ? value : old;
    if (kind_.operation != kFloatAdd) return pick(old, value);
    if (format_.width() != 16) return add(old, value);
    return add(old & 0xFFFF, value & 0xFFFF) | add(old >> 16, value >> 16) << 16;
  }

 private:
  U64 input(U64 bits) const { return flushes_inputs_ ? format_.flushed(bits) : bits; }
  double number(U64 bits) const { return widen(format_, input(bits)); }
  U64 quiet_bit() const { return format_.min_normal() >> 1; }
  bool is_denormal(U64 bits) const { return format_.flushed(bits) != bits; }
  void warn(const char* rule) const { warn_unverified(warp_, op_, lane_bit(lane_), rule); }

  U64 add(U64 old, U64 value) const {
    if (format_.is_nan(old) && format_.is_nan(value) &&
        (old | quiet_bit()) != (value | quiet_bit())) {
      warn("of two NaNs, an atomic add keeps memory's");
    }
    if (format_.is_nan(old) || format_.is_nan(value))
      return (format_.is_nan(old) ? old : value) | quiet_bit();
    const double sum = number(old) + number(value);
    if (std::isnan(sum)) {
      if (is_gfx9_)
        warn("an atomic add of opposite infinities gives a negative NaN, as on gfx1250");
      return format_.sign_bit() | format_.infinity() | quiet_bit();
    }
    const U64 bits = narrow(format_, sum);
    if (is_gfx9_ && !in_lds_ && format_ == numeric::kF32 &&
        (is_denormal(old) || is_denormal(value) || is_denormal(bits))) {
      warn(
          "an f32 atomic add in memory keeps denormals, as LLVM assumes; AMD's manuals say that it "
          "flushes them");
    }
    return flushes_results_ ? format_.flushed(bits) : bits;
  }

  U64 pick(U64 old, U64 value) const {
    for (const U64 each : {old, value}) {
      if (is_gfx9_ && format_.is_nan(each) && (each & quiet_bit()) == 0) return each | quiet_bit();
    }
    if (format_.is_nan(old) && format_.is_nan(value)) return old | quiet_bit();
    const auto rank = [&](U64 bits) { return std::pair(number(bits), !format_.is_negative(bits)); };
    const bool takes_value =
        format_.is_nan(old) ||
        (!format_.is_nan(value) &&
         (kind_.operation == kFloatMin ? rank(value) < rank(old) : rank(value) > rank(old)));
    const U64 chosen = takes_value ? value : old;
    return is_gfx9_ ? chosen : input(chosen);
  }

  const Warp& warp_;
  const Op& op_;
  AtomicKind kind_;
  FloatFormat format_;
  bool is_gfx9_;
  bool in_lds_;
  bool flushes_inputs_;
  bool flushes_results_;
  unsigned lane_ = 0;
};

}  // namespace

bool update_atomically(Warp& warp, const Op& op, const Atomic& atomic, const Access& access) {
  const AtomicKind kind = atomic.kind;
  FloatUnit on_floats(warp, op, atomic, access.space == Space::kShared);
  bool changed = false;
  for (const unsigned lane : EachLane(access.lanes)) {
    const auto operand = [&](Slot slot) {
      return row(warp, slot, 0)[lane] | (kind.bytes == 8 ? U64{row(warp, slot, 1)[lane]} << 32 : 0);
    };
    U64 old = 0;
    std::memcpy(&old, access.host(lane), kind.bytes);
    const U64 value = operand(atomic.value);
    const U64 second = operand(atomic.second);
    const U64 next = kind.format.width() > 1 ? on_floats(old, value, second, lane)
                                             : on_integers(kind, old, value, second);
    changed |= std::memcmp(&next, &old, kind.bytes) != 0;
    std::memcpy(access.host(lane), &next, kind.bytes);
    for (unsigned i = 0; atomic.result && i < kind.bytes / 4; ++i)
      row(warp, *atomic.result, i)[lane] = old >> 32 * i;
  }
  return changed;
}

}  // namespace gpusim::amd
