// The scalar ALU. An instruction is a function of its sources, which may also read or set SCC.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "sim/isa/amd/decoder.h"
#include "sim/isa/amd/instructions/families.h"

namespace gpusim::amd {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S32 = std::int32_t;
using S64 = std::int64_t;
using Use = Decoder::Use;

struct In {
  U64 a;
  U64 b;
  U64 d;  ///< What the destination holds.
  U32& scc;

  S32 sa() const { return a; }
  S32 sb() const { return b; }
  U64 carry(U64 wide) const {
    scc = wide >> 32 != 0;
    return wide;
  }
  U64 overflow(S64 wide) const {
    scc = wide != S32(wide);
    return wide;
  }
  U64 first_if(bool condition) const { return (scc = condition) != 0 ? a : b; }
};

using Function = U64 (*)(In);

/// In dwords, or 0 for an operand that is not there.
struct Shape {
  std::uint8_t d = 0;
  std::uint8_t a = 0;
  std::uint8_t b = 0;
};

enum Flags : unsigned {
  kTests = 1,        ///< SCC says whether the result is not zero.
  kCompares = 2,     ///< The result goes to SCC.
  kUpdates = 4,      ///< It reads the destination.
  kSigned16 = 8,     ///< The last operand is 16 bits that extend by their sign.
  kSavesExec = 16,   ///< b is EXEC, which goes to the destination, and the result takes its place.
  kWritesExec = 32,  ///< b is EXEC, and the result goes there and to the destination.
  kTestsEquality = 64,
  kUnites = 128,  ///< An or, with which compilers switch lanes on again.
};

struct Scalar {
  Function function;
  Slot d = kSink;
  Slot a = kSink;
  Slot b = kSink;
  Shape shape;
  std::uint8_t flags = 0;
};

void execute_scalar(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const auto& [function, d, a, b, shape, flags] = op.detail<Scalar>();
  const In in{read_scalar(warp, a, shape.a), read_scalar(warp, b, shape.b),
              read_scalar(warp, d, shape.d), scalar(warp, kScc)};
  const U64 result = shape.d == 2 ? function(in) : U32(function(in));
  if ((flags & (kTests | kCompares)) != 0) in.scc = result != 0;
  write_scalar(warp, d, shape.d, (flags & kSavesExec) != 0 ? in.b : result);
  if ((flags & (kSavesExec | kWritesExec)) != 0) write_scalar(warp, kExec, shape.d, result);
}

void decode_scalar(Decoder& in, Scalar scalar) {
  const bool compares = (scalar.flags & kCompares) != 0;
  const bool on_exec = (scalar.flags & (kSavesExec | kWritesExec)) != 0;
  unsigned next = 0;
  const auto source = [&](unsigned dwords) {
    const bool is_short = (scalar.flags & kSigned16) != 0 && next + 1 == in.operand_count();
    return is_short ? in.scalar_constant(U32(std::int16_t(in.immediate(next++))))
                    : in.read_scalar(next++, dwords);
  };
  if (scalar.shape.d != 0) {
    scalar.d = in.write_scalar(next++, scalar.shape.d,
                               (scalar.flags & kUpdates) != 0 ? Use::kUpdate : Use::kWrite);
  }
  scalar.a = source(scalar.shape.a);
  if (scalar.shape.b != 0) scalar.b = on_exec ? kExec : source(scalar.shape.b);
  if (on_exec) in.bind_scalar(kExec, scalar.shape.d, Use::kUpdate);
  // Any function may read or set SCC.
  in.bind_scalar(kScc, 1, (scalar.flags & (kTests | kCompares)) != 0 ? Use::kWrite : Use::kUpdate);
  in.traits().effect = compares ? Effect::kCompares : Effect::kComputes;
  in.traits().tests_equality = (scalar.flags & kTestsEquality) != 0;
  in.traits().rejoins = (scalar.flags & kUnites) != 0 && (on_exec || scalar.d == kExec);
  in.emit(execute_scalar, scalar);
}

/// The bits from `offset` on, extended by the sign of T.
template <class T>
U64 field(T value, unsigned offset, unsigned width) {
  constexpr unsigned kBits = 8 * sizeof(T);
  value >>= offset % kBits;
  if (width == 0 || width >= kBits) return width == 0 ? 0 : value;
  return T(std::make_unsigned_t<T>(value) << (kBits - width)) >> (kBits - width);
}

template <class T>
U64 or_all_ones(T value, int position) {
  return value == 0 ? ~U64{0} : position;
}

U64 reversed(U64 value, unsigned bits) {
  U64 result = 0;
  for (unsigned bit = 0; bit < bits; ++bit) result |= (value >> bit & 1) << (bits - 1 - bit);
  return result;
}

class Table {
 public:
  void add(const std::string& names, Shape shape, unsigned flags, Function function,
           Targets targets = kAll) {
    const Scalar scalar{
        .function = function, .shape = shape, .flags = static_cast<std::uint8_t>(flags)};
    forms.push_back({names, targets, [scalar](Decoder& in) { decode_scalar(in, scalar); }});
  }

  /// Each # in `names` becomes 32, and then 64.
  void add_both(const std::string& names, Shape shape32, Shape shape64, unsigned flags,
                Function function) {
    for (const bool wide : {false, true}) {
      std::string sized;
      for (const char letter : names)
        sized += letter != '#' ? std::string(1, letter) : wide ? "64" : "32";
      // EXEC has 32 bits only in a wave of 32.
      const bool needs_wave32 = !wide && (flags & (kSavesExec | kWritesExec)) != 0;
      add(sized, wide ? shape64 : shape32, flags, function,
          needs_wave32 ? Targets{kGfx1250} : kAll);
    }
  }

  Forms forms;
};

constexpr Shape kUnary{1, 1};
constexpr Shape kBinary{1, 1, 1};
constexpr Shape kBinary64{2, 2, 2};

void add_arithmetic(Table& table) {
  table.add("s_add_u32|s_add_co_u32", kBinary, 0, [](In in) { return in.carry(in.a + in.b); });
  table.add("s_sub_u32|s_sub_co_u32", kBinary, 0, [](In in) { return in.carry(in.a - in.b); });
  table.add("s_addc_u32|s_add_co_ci_u32", kBinary, 0,
            [](In in) { return in.carry(in.a + in.b + in.scc); });
  table.add("s_subb_u32|s_sub_co_ci_u32", kBinary, 0,
            [](In in) { return in.carry(in.a - in.b - in.scc); });
  table.add("s_add_i32|s_add_co_i32", kBinary, 0,
            [](In in) { return in.overflow(S64{in.sa()} + in.sb()); });
  table.add("s_sub_i32|s_sub_co_i32", kBinary, 0,
            [](In in) { return in.overflow(S64{in.sa()} - in.sb()); });
  table.add("s_addk_i32|s_addk_co_i32", kUnary, kUpdates | kSigned16,
            [](In in) { return in.overflow(S64{S32(in.d)} + in.sa()); });
  table.add("s_mulk_i32", kUnary, kUpdates | kSigned16, [](In in) { return in.d * in.a; });
  table.add("s_mul_i32", kBinary, 0, [](In in) { return in.a * in.b; });
  table.add("s_mul_hi_u32", kBinary, 0, [](In in) { return in.a * in.b >> 32; });
  table.add("s_mul_hi_i32", kBinary, 0, [](In in) -> U64 { return S64{in.sa()} * in.sb() >> 32; });
  table.add(
      "s_add_nc_u64", kBinary64, 0, [](In in) { return in.a + in.b; }, kGfx1250);
  table.add(
      "s_sub_nc_u64", kBinary64, 0, [](In in) { return in.a - in.b; }, kGfx1250);
  table.add(
      "s_mul_u64", kBinary64, 0, [](In in) { return in.a * in.b; }, kGfx1250);
  table.add("s_lshl1_add_u32", kBinary, 0, [](In in) { return in.carry(in.a * 2 + in.b); });
  table.add("s_lshl2_add_u32", kBinary, 0, [](In in) { return in.carry(in.a * 4 + in.b); });
  table.add("s_lshl3_add_u32", kBinary, 0, [](In in) { return in.carry(in.a * 8 + in.b); });
  table.add("s_lshl4_add_u32", kBinary, 0, [](In in) { return in.carry(in.a * 16 + in.b); });
  table.add("s_min_i32", kBinary, 0, [](In in) { return in.first_if(in.sa() < in.sb()); });
  table.add("s_min_u32", kBinary, 0, [](In in) { return in.first_if(in.a < in.b); });
  table.add("s_max_i32", kBinary, 0, [](In in) { return in.first_if(in.sa() >= in.sb()); });
  table.add("s_max_u32", kBinary, 0, [](In in) { return in.first_if(in.a >= in.b); });
  table.add("s_abs_i32", kUnary, kTests, [](In in) -> U64 { return std::abs(S64{in.sa()}); });
  table.add("s_absdiff_i32", kBinary, kTests,
            [](In in) -> U64 { return std::abs(S64{S32(in.a - in.b)}); });
}

void add_moves(Table& table) {
  table.add_both("s_mov_b#", kUnary, {2, 2}, 0, [](In in) { return in.a; });
  table.add("s_movk_i32", kUnary, kSigned16, [](In in) { return in.a; });
  table.add_both("s_cmov_b#", kUnary, {2, 2}, kUpdates,
                 [](In in) { return in.scc != 0 ? in.a : in.d; });
  table.add("s_cmovk_i32", kUnary, kUpdates | kSigned16,
            [](In in) { return in.scc != 0 ? in.a : in.d; });
  table.add_both("s_cselect_b#", kBinary, kBinary64, 0,
                 [](In in) { return in.scc != 0 ? in.a : in.b; });
  table.add("s_sext_i32_i8", kUnary, 0, [](In in) { return field(in.sa(), 0, 8); });
  table.add("s_sext_i32_i16", kUnary, 0, [](In in) { return field(in.sa(), 0, 16); });
  table.add("s_pack_ll_b32_b16", kBinary, 0, [](In in) { return (in.a & 0xFFFF) | in.b << 16; });
  table.add("s_pack_lh_b32_b16", kBinary, 0,
            [](In in) { return (in.a & 0xFFFF) | in.b >> 16 << 16; });
  table.add(
      "s_pack_hl_b32_b16", kBinary, 0, [](In in) { return in.a >> 16 | in.b << 16; }, kGfx1250);
  table.add("s_pack_hh_b32_b16", kBinary, 0, [](In in) { return in.a >> 16 | in.b >> 16 << 16; });
}

void add_logic(Table& table) {
  const auto add = [&](const std::string& old_name, const std::string& name, Function function,
                       bool has_plain = true) {
    const unsigned flags = old_name == "or" ? kTests | kUnites : unsigned{kTests};
    const auto names = [&](const char* suffix) {
      return "s_" + old_name + suffix + (name.empty() ? "" : "|s_" + name + suffix);
    };
    if (has_plain) table.add_both(names("_b#"), kBinary, kBinary64, flags, function);
    table.add_both(names("_saveexec_b#"), kBinary, kBinary64, flags | kSavesExec, function);
    if (old_name.starts_with("andn"))
      table.add_both(names("_wrexec_b#"), kBinary, kBinary64, kTests | kWritesExec, function);
  };
  add("and", "", [](In in) { return in.a & in.b; });
  add("or", "", [](In in) { return in.a | in.b; });
  add("xor", "", [](In in) { return in.a ^ in.b; });
  add("nand", "", [](In in) { return ~(in.a & in.b); });
  add("nor", "", [](In in) { return ~(in.a | in.b); });
  add("xnor", "", [](In in) { return ~(in.a ^ in.b); });
  add("andn2", "and_not1", [](In in) { return in.a & ~in.b; });
  add("orn2", "or_not1", [](In in) { return in.a | ~in.b; });
  add(
      "andn1", "and_not0", [](In in) { return ~in.a & in.b; }, false);
  add(
      "orn1", "or_not0", [](In in) { return ~in.a | in.b; }, false);
  table.add_both("s_not_b#", kUnary, {2, 2}, kTests, [](In in) { return ~in.a; });
}

void add_bit_fields(Table& table) {
  constexpr Shape kShift64{2, 2, 1};
  table.add("s_lshl_b32", kBinary, kTests, [](In in) { return in.a << in.b % 32; });
  table.add("s_lshl_b64", kShift64, kTests, [](In in) { return in.a << in.b % 64; });
  table.add("s_lshr_b32", kBinary, kTests, [](In in) { return in.a >> in.b % 32; });
  table.add("s_lshr_b64", kShift64, kTests, [](In in) { return in.a >> in.b % 64; });
  table.add("s_ashr_i32", kBinary, kTests, [](In in) -> U64 { return in.sa() >> in.b % 32; });
  table.add("s_ashr_i64", kShift64, kTests, [](In in) -> U64 { return S64(in.a) >> in.b % 64; });
  table.add("s_bfe_u32", kBinary, kTests,
            [](In in) { return field<U32>(in.a, in.b, in.b >> 16 & 127); });
  table.add("s_bfe_i32", kBinary, kTests,
            [](In in) { return field<S32>(in.a, in.b, in.b >> 16 & 127); });
  table.add("s_bfe_u64", kShift64, kTests,
            [](In in) { return field<U64>(in.a, in.b, in.b >> 16 & 127); });
  table.add("s_bfe_i64", kShift64, kTests,
            [](In in) { return field<S64>(in.a, in.b, in.b >> 16 & 127); });
  table.add("s_bfm_b32", kBinary, 0, [](In in) { return first_lanes(in.a % 32) << in.b % 32; });
  table.add("s_bfm_b64", {2, 1, 1}, 0, [](In in) { return first_lanes(in.a % 64) << in.b % 64; });
  table.add("s_bitset0_b32", kUnary, kUpdates, [](In in) { return in.d & ~lane_bit(in.a % 32); });
  table.add("s_bitset1_b32", kUnary, kUpdates, [](In in) { return in.d | lane_bit(in.a % 32); });
  table.add("s_bitset0_b64", {2, 1}, kUpdates, [](In in) { return in.d & ~lane_bit(in.a % 64); });
  table.add("s_bitset1_b64", {2, 1}, kUpdates, [](In in) { return in.d | lane_bit(in.a % 64); });
  table.add("s_bitreplicate_b64_b32", {2, 1}, 0, [](In in) {
    U64 doubled = 0;
    for (const unsigned bit : EachLane(in.a)) doubled |= U64{3} << 2 * bit;
    return doubled;
  });
  table.add("s_brev_b32", kUnary, 0, [](In in) { return reversed(in.a, 32); });
  table.add("s_brev_b64", {2, 2}, 0, [](In in) { return reversed(in.a, 64); });
  table.add_both("s_bcnt1_i32_b#", kUnary, {1, 2}, kTests,
                 [](In in) -> U64 { return std::popcount(in.a); });
  table.add("s_bcnt0_i32_b32", kUnary, kTests,
            [](In in) -> U64 { return 32 - std::popcount(in.a); });
  table.add("s_bcnt0_i32_b64", {1, 2}, kTests,
            [](In in) -> U64 { return 64 - std::popcount(in.a); });
  table.add_both("s_ff1_i32_b#|s_ctz_i32_b#", kUnary, {1, 2}, 0,
                 [](In in) { return or_all_ones(in.a, std::countr_zero(in.a)); });
  table.add(
      "s_ff0_i32_b32", kUnary, 0,
      [](In in) { return or_all_ones(U32(~in.a), std::countr_one(in.a)); }, kGfx9);
  table.add(
      "s_ff0_i32_b64", {1, 2}, 0, [](In in) { return or_all_ones(~in.a, std::countr_one(in.a)); },
      kGfx9);
  table.add("s_flbit_i32_b32|s_clz_i32_u32", kUnary, 0,
            [](In in) { return or_all_ones(in.a, std::countl_zero(U32(in.a))); });
  table.add("s_flbit_i32_b64|s_clz_i32_u64", {1, 2}, 0,
            [](In in) { return or_all_ones(in.a, std::countl_zero(in.a)); });
  table.add("s_flbit_i32|s_cls_i32", kUnary, 0, [](In in) {
    const U32 differing = in.sa() ^ in.sa() >> 31;
    return or_all_ones(differing, std::countl_zero(differing));
  });
  table.add("s_flbit_i32_i64|s_cls_i32_i64", {1, 2}, 0, [](In in) {
    const U64 differing = in.a ^ S64(in.a) >> 63;
    return or_all_ones(differing, std::countl_zero(differing));
  });
}

void add_comparisons(Table& table) {
  constexpr Shape kPair{0, 1, 1};
  const auto add = [&](const std::string& relation, Function function, unsigned flags = kCompares) {
    table.add("s_cmp_" + relation, kPair, flags, function);
    table.add("s_cmpk_" + relation, kPair,
              flags | (relation.ends_with("i32") ? unsigned{kSigned16} : 0), function, kGfx9);
  };
  for (const std::string type : {"_i32", "_u32"}) {
    add(
        "eq" + type, [](In in) -> U64 { return in.a == in.b; }, kCompares | kTestsEquality);
    add(
        "lg" + type, [](In in) -> U64 { return in.a != in.b; }, kCompares | kTestsEquality);
  }
  add("lt_i32", [](In in) -> U64 { return in.sa() < in.sb(); });
  add("le_i32", [](In in) -> U64 { return in.sa() <= in.sb(); });
  add("gt_i32", [](In in) -> U64 { return in.sa() > in.sb(); });
  add("ge_i32", [](In in) -> U64 { return in.sa() >= in.sb(); });
  add("lt_u32", [](In in) -> U64 { return in.a < in.b; });
  add("le_u32", [](In in) -> U64 { return in.a <= in.b; });
  add("gt_u32", [](In in) -> U64 { return in.a > in.b; });
  add("ge_u32", [](In in) -> U64 { return in.a >= in.b; });
  table.add("s_cmp_eq_u64", {0, 2, 2}, kCompares, [](In in) -> U64 { return in.a == in.b; });
  table.add("s_cmp_lg_u64", {0, 2, 2}, kCompares, [](In in) -> U64 { return in.a != in.b; });
  table.add("s_bitcmp0_b32", kPair, kCompares, [](In in) { return ~in.a >> in.b % 32 & 1; });
  table.add("s_bitcmp1_b32", kPair, kCompares, [](In in) { return in.a >> in.b % 32 & 1; });
  table.add("s_bitcmp0_b64", {0, 2, 1}, kCompares, [](In in) { return ~in.a >> in.b % 64 & 1; });
  table.add("s_bitcmp1_b64", {0, 2, 1}, kCompares, [](In in) { return in.a >> in.b % 64 & 1; });
}

}  // namespace

Forms scalar_forms() {
  Table table;
  add_arithmetic(table);
  add_moves(table);
  add_logic(table);
  add_bit_fields(table);
  add_comparisons(table);
  return std::move(table.forms);
}

}  // namespace gpusim::amd
