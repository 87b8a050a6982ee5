// Comparison and selection: setp, set, selp and slct.
#include <functional>

#include "sim/isa/ptx/instructions/arithmetic/float_mode.h"
#include "sim/isa/ptx/instructions/arithmetic/relation.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

enum SlotIndex : unsigned { kResult, kSecondResult, kA, kB, kJoined };

struct Comparison {
  /// Binds the sources.
  static Comparison bind(Decoder& in, Type type) {
    in.read(1, type);
    in.read(2, type);
    return {Relation(in, is_float(type)), Join(in, 3), type, in.has("ftz")};
  }

  bool packed() const { return type == Type::kF16x2 || type == Type::kBf16x2; }
  LaneMask joined(LaneMask test, const Warp& warp, const Op& op) const {
    return join.apply(test, warp, op, kJoined);
  }

  Relation relation;
  Join join;
  Type type;
  bool flush;
  U32 truth = 0;  ///< What set writes where the comparison holds.
};

template <class T, bool kFlushes = false>
LaneMask compare_as(const Warp& warp, const Op& op) {
  const Relation relation = op.detail<Comparison>().relation;
  const U32* a = warp.row(op.slots[kA]);
  const U32* b = warp.row(op.slots[kB]);
  const auto value = [](const U32* row, unsigned lane) {
    if constexpr (kFlushes) {
      return flushed(value_in<T>(row, lane));
    } else {
      return value_in<T>(row, lane);
    }
  };
  return lanes_where([&](unsigned lane) { return relation.test(value(a, lane), value(b, lane)); });
}

/// Compares floats of up to 32 bits that start at bit `shift` of their registers.
LaneMask compare_narrow_floats(const Warp& warp, const Op& op, unsigned shift) {
  const auto& comparison = op.detail<Comparison>();
  const FloatFormat format = format_of(comparison.type);
  const auto value = [&](unsigned index, unsigned lane) {
    const U32 word = operand<U32>(warp, op, index, lane) >> shift;
    const auto bits = static_cast<U32>(comparison.flush ? format.flushed(word) : word);
    if (format == numeric::kF32) return std::bit_cast<float>(bits);
    return format == numeric::kF16 ? numeric::float_from_f16(bits) : numeric::float_from_bf16(bits);
  };
  return lanes_where(
      [&](unsigned lane) { return comparison.relation.test(value(kA, lane), value(kB, lane)); });
}

/// Calls `use` with a value of the C++ type that compares as `type` does, which is no 16-bit float.
template <class Use>
auto with_host_type(Type type, Use use) {
  if (is_float(type)) return type == Type::kF64 ? use(double{}) : use(float{});
  if (bit_width(type) == 16) return is_signed(type) ? use(S16{}) : use(U16{});
  if (bit_width(type) == 32) return is_signed(type) ? use(S32{}) : use(U32{});
  return is_signed(type) ? use(WordsOf<S32>{}) : use(Words{});
}

bool host_compares(const Comparison& comparison) {
  return !comparison.flush && format_of(comparison.type).width() != 16;
}

/// The two outcomes: of the low and high halves if packed, else the comparison and its opposite.
std::pair<LaneMask, LaneMask> compare_any(const Warp& warp, const Op& op) {
  const auto& comparison = op.detail<Comparison>();
  const LaneMask first =
      host_compares(comparison)
          ? with_host_type(comparison.type,
                           [&](auto as) { return compare_as<decltype(as)>(warp, op); })
          : compare_narrow_floats(warp, op, 0);
  const LaneMask second = comparison.packed() ? compare_narrow_floats(warp, op, 16) : ~first;
  return {comparison.joined(first, warp, op), comparison.joined(second, warp, op)};
}

template <class T, bool kFlushes = false>
void set_predicate(Warp& warp, const Op& op, LaneMask lanes) {
  const LaneMask holds =
      op.detail<Comparison>().joined(compare_as<T, kFlushes>(warp, op), warp, op);
  warp.set_predicate(op.slots[kResult], holds, lanes);
  warp.go_on(op, lanes);
}

// Nearly every loop and bound compares 32-bit integers, which takes only one test.
template <class T, class Test>
void set_predicate_by(Warp& warp, const Op& op, LaneMask lanes) {
  const U32* a = warp.row(op.slots[kA]);
  const U32* b = warp.row(op.slots[kB]);
  const LaneMask found = lanes_where([&](unsigned lane) {
    return all_ones_if(Test{}(value_in<T>(a, lane), value_in<T>(b, lane)));
  });
  warp.set_predicate(op.slots[kResult], found ^ op.detail<Comparison>().relation.otherwise(),
                     lanes);
  warp.go_on(op, lanes);
}

template <class T>
Handler word_comparer(const Relation& relation) {
  if (!relation.tests_greater()) return widest<set_predicate_by<T, std::less<>>>();
  return relation.tests_less() ? widest<set_predicate_by<U32, std::not_equal_to<>>>()
                               : widest<set_predicate_by<T, std::greater<>>>();
}

void set_two_predicates(Warp& warp, const Op& op, LaneMask lanes) {
  const auto [first, second] = compare_any(warp, op);
  warp.set_predicate(op.slots[kResult], first, lanes);
  warp.set_predicate(op.slots[kSecondResult], second, lanes);
}

void decode_setp(Decoder& in) {
  in.traits().tests_equality = in.has("eq") || in.has("ne") || in.has("equ") || in.has("neu") ||
                               in.has("nan") || in.has("num");
  in.write(0, Type::kPred);
  in.write_paired_predicate(0);
  const Comparison comparison = Comparison::bind(in, in.type());
  if (in.is_pair(0) && is_float(in.type()) && bit_width(in.type()) == 16) {
    in.reject("setp on a 16-bit float has one destination");
  }
  if (!in.is_pair(0) && comparison.flush && in.type() == Type::kF32)
    return in.emit(widest<set_predicate<float, true>>(), comparison);
  if (in.is_pair(0) || !host_compares(comparison)) return in.emit(set_two_predicates, comparison);
  if (!is_float(in.type()) && bit_width(in.type()) == 32 && comparison.join.is_absent()) {
    return in.emit(
        (is_signed(in.type()) ? word_comparer<S32> : word_comparer<U32>)(comparison.relation),
        comparison);
  }
  in.emit(with_host_type(in.type(), [](auto as) { return widest<set_predicate<decltype(as)>>(); }),
          comparison);
}

void set_value(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& comparison = op.detail<Comparison>();
  const auto [first, second] = compare_any(warp, op);
  const LaneMask upper = comparison.packed() ? second : 0;
  for (const unsigned lane : EachLane(lanes)) {
    const U32 result = (has_lane(first, lane) ? comparison.truth : 0) |
                       (has_lane(upper, lane) ? comparison.truth << 16 : 0);
    write_lane(warp.row(op.slots[kResult]), lane, result);
  }
}

void decode_set(Decoder& in) {
  const Type result = in.type(0);
  if (in.is_pair(0)) in.reject("set has one destination");
  in.write(0, result);
  in.write_paired_predicate(0);
  Comparison comparison = Comparison::bind(in, in.type(1));
  const U32 all_ones = comparison.packed() ? 0xFFFF : 0xFFFFFFFF;
  comparison.truth = is_float(result) ? format_of(result).one() : all_ones;
  in.emit(set_value, comparison);
}

template <unsigned kRows>
void select(Warp& warp, const Op& op, LaneMask lanes) {
  if (lanes != kFullWarp) [[unlikely]]
    return execute_masked(warp, op, lanes, kRows);
  const auto first = static_cast<U32>(warp.predicate(op.slots[3]) ^ op.detail<LaneMask>());
  U32* result = warp.row(op.slots[0]);
  const U32* a = warp.row(op.slots[1]);
  const U32* b = warp.row(op.slots[2]);
  GPUSIM_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned row = 0; row < kRows; ++row) {
      const std::size_t word = std::size_t{row} * kWarpSize + lane;
      result[word] = numeric::blend((first & kLaneBits[lane]) == 0, b[word], a[word]);
    }
  }
  warp.go_on(op, lanes);
}

void decode_selp(Decoder& in) {
  const unsigned bits = bit_width(in.type());
  bind_operands(in, {bits, bits, bits});
  const LaneMask flip = in.read_negatable(3);
  if (flip != 0) in.traits().offsets = Offsets::kNone;  // The checks take a true one for the first.
  in.emit(bits == 64 ? widest<select<2>>() : widest<select<1>>(), flip);
}

struct SignTest {
  explicit SignTest(const Decoder& in) : floats(is_float(in.type(1))), flush(in.has("ftz")) {}
  bool floats;
  bool flush;
};

template <class T>
T select_by_sign(const SignTest& test, T a, T b, S32 c) {
  const auto value = std::bit_cast<float>(c);
  return (test.floats ? (test.flush ? flushed(value) : value) >= 0 : c >= 0) ? a : b;
}

void decode_slct(Decoder& in) {
  const unsigned bits = bit_width(in.type());
  bind_operands(in, {bits, bits, bits});
  in.read(3, in.type(1));
  if (bits == 64) return emit_lane_by_lane<select_by_sign<U64>>(in);
  emit_lane_by_lane<select_by_sign<U32>>(in);
}

}  // namespace

Forms comparison_forms() {
  const std::string bits = " b16|b32|b64";
  const std::string signeds = " s16|s32|s64";
  const std::string unsigneds = " u16|u32|u64";
  const std::string any = " b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64";
  const std::string on_bits = " eq|ne {and|or|xor}";
  const std::string on_signed = " eq|ne|lt|le|gt|ge {and|or|xor}";
  const std::string on_unsigned = " eq|ne|lt|le|gt|ge|lo|ls|hi|hs {and|or|xor}";
  const std::string on_floats = " eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan {and|or|xor}";
  const std::string result = " u32|s32|f32|f16|bf16@90";
  return {
      {"setp" + on_bits + bits, kSm75, decode_setp, kCompares},
      {"setp" + on_signed + signeds, kSm75, decode_setp, kCompares},
      {"setp" + on_unsigned + unsigneds, kSm75, decode_setp, kCompares},
      {"setp" + on_floats + " {ftz} f32|f16|f16x2", kSm75, decode_setp, kCompares},
      {"setp" + on_floats + " f64|bf16@90|bf16x2@90", kSm75, decode_setp, kCompares},

      {"set" + on_bits + result + bits, kSm75, decode_set, kCompares},
      {"set" + on_signed + result + signeds, kSm75, decode_set, kCompares},
      {"set" + on_unsigned + result + unsigneds, kSm75, decode_set, kCompares},
      {"set" + on_floats + result + " f32|f64", kSm75, decode_set, kCompares},
      {"set" + on_floats + " ftz u32|s32|f32|f16 f32", kSm75, decode_set, kCompares},
      {"set" + on_floats + " {ftz} u16|s16|u32|s32|f16 f16", kSm75, decode_set, kCompares},
      {"set" + on_floats + " {ftz} u32|s32|f16x2 f16x2", kSm75, decode_set, kCompares},
      {"set" + on_floats + " bf16 f16|bf16", kSm90, decode_set, kCompares},
      {"set" + on_floats + " u16|s16|u32|s32 bf16", kSm90, decode_set, kCompares},
      {"set" + on_floats + " u32|s32|bf16x2 bf16x2", kSm90, decode_set, kCompares},

      {"selp" + any,
       kSm75,
       decode_selp,
       {.effect = Effect::kMovesBits, .offsets = Offsets::kEither}},
      {"slct" + any + " s32", kSm75, decode_slct},
      {"slct {ftz}" + any + " f32", kSm75, decode_slct},
  };
}

}  // namespace gpusim::ptx::arithmetic
