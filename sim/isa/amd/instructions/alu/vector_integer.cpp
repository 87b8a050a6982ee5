// The vector ALU's moves, logic and integer arithmetic.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "sim/core/numeric/half.h"
#include "sim/isa/amd/instructions/families.h"
#include "sim/isa/amd/instructions/lane_table.h"

namespace gpusim::amd {
namespace {

using namespace alu;
using numeric::blend;

constexpr Shape kWord1{kU32, kU32};
constexpr Shape kWord2{kU32, kU32, kU32};
constexpr Shape kWord3{kU32, kU32, kU32, kU32};

U64 truth_table(Lane x) {
  U64 result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if (has_lane(x.table, row))
      result |= ((row & 4) != 0 ? x.a : ~x.a) & ((row & 2) != 0 ? x.b : ~x.b) &
                ((row & 1) != 0 ? x.c : ~x.c);
  }
  return result;
}

/// Selectors 8 to 11 spread a sign, 12 gives zeros, and the rest ones.
U64 permute_bytes(Lane x) {
  const auto byte = [a = U32(x.a), b = U32(x.b), selectors = U32(x.c)](unsigned shift) {
    const auto selector = static_cast<S32>(selectors >> shift & 255);
    const U32 picked = blend((selector & 4) == 0, b, a) >> 8 * (selector & 3);
    const U32 sign = S32(blend((selector & 2) == 0, b, a) << 16 * (~selector & 1)) >> 31;
    return (blend(selector < 8, picked, blend(selector < 12, sign, blend(selector == 12, 0, ~0U))) &
            255)
           << shift;
  };
  return byte(0) | byte(8) | byte(16) | byte(24);
}

S64 signed_field(S64 value, unsigned offset, unsigned width) {
  return width == 0 ? 0 : S64(U64(value >> offset) << (64 - width)) >> (64 - width);
}

U64 element(U64 value, unsigned index, unsigned bits) {
  return value >> index * bits & first_lanes(bits);
}

/// The table has the elements' size, and says which are signed.
S64 dot(Lane x) {
  const unsigned bits = x.table % kSignedA;
  const auto at = [&](U64 value, unsigned signedness, unsigned i) -> S64 {
    return (x.table & signedness) != 0 ? signed_field(value, i * bits, bits)
                                       : element(value, i, bits);
  };
  S64 sum = x.sc();
  for (unsigned i = 0; i < 32 / bits; ++i) sum += at(x.a, kSignedA, i) * at(x.b, kSignedB, i);
  return sum;
}

U64 sum_of_differences(Lane x) {
  U64 sum = 0;
  for (unsigned i = 0; i < 32 / x.table; ++i)
    sum += std::abs(S64(element(x.a, i, x.table) - element(x.b, i, x.table)));
  return sum;
}

U64 with_carry(Lane x, U64 wide) {
  x.flag_out = wide >> 32 != 0;
  return wide;
}

void add_moves(Table& table) {
  const auto move = often_unsigned([](Lane x) { return x.a; });
  table.add("v_mov_b%", {kU32, kU64}, kUnary, kMoves, move);
  table.add("v_mov_b16", {kU16, kU16}, kMoves | kOn1250, move);
  table.add(
      "v_accvgpr_read_b32|v_accvgpr_write_b32|v_accvgpr_mov_b32|v_accvgpr_read|v_accvgpr_write",
      kWord1, kMoves | kOnGfx9, move);
  const auto select = often_unsigned([](Lane x) { return blend(x.flag() != 0, x.b, x.a); });
  table.add("v_cndmask_b32", kWord2, kMoves | kReadsFlags | kTakesSigns, select);
  table.add("v_cndmask_b16", {kU16, kU16, kU16}, kMoves | kReadsFlags | kTakesSigns | kOn1250,
            select);
  table.add("v_pack_b32_f16", {kU16, kU16}, kMoves | kJoins | kTakesSigns, move);
  table.add("v_pk_mov_b32", {kU32, kU32}, kMoves | kJoins | kFromPairs | kOnGfx9, move);
  table.add("v_perm_b32", kWord3, kMoves, often_unsigned([](Lane x) { return permute_bytes(x); }));
  table.add("v_cvt_i32_i16", {kI32, kI16}, kMoves | kOn1250, move);
  table.add("v_cvt_u32_u16", {kU32, kU16}, kMoves | kOn1250, move);
  table.add("v_cvt_pk_u16_u32", {kU16, kU32}, kJoins | kSaturates, move);
  table.add("v_cvt_pk_i16_i32", {kI16, kI32}, kJoins | kSaturates, move);
}

void add_logic(Table& table) {
  const auto add = [&](std::string_view name, Shape shape, LaneFunction function) {
    table.add(name, {kU32}, shape, kMoves, function);
    table.add(name, {kU16}, shape, kMoves | kOn1250, function);
  };
  add("v_not_b%", kUnary, often_unsigned([](Lane x) { return ~x.a; }));
  add("v_and_b%", kBinary, often_unsigned([](Lane x) { return x.a & x.b; }));
  add("v_or_b%", kBinary, often_unsigned([](Lane x) { return x.a | x.b; }));
  add("v_xor_b%", kBinary, often_unsigned([](Lane x) { return x.a ^ x.b; }));
  table.add("v_xnor_b32", kWord2, kMoves, [](Lane x) { return ~(x.a ^ x.b); });
  table.add("v_or3_b32", kWord3, kMoves, often_unsigned([](Lane x) { return x.a | x.b | x.c; }));
  table.add("v_xor3_b32", kWord3, kMoves | kOn1250,
            often_unsigned([](Lane x) { return x.a ^ x.b ^ x.c; }));
  table.add("v_and_or_b32", kWord3, kMoves,
            often_unsigned([](Lane x) { return (x.a & x.b) | x.c; }));
  table.add("v_bfi_b32", kWord3, kMoves,
            often_unsigned([](Lane x) { return (x.a & x.b) | (~x.a & x.c); }));
  table.add("v_bitop3_b%", {kU16, kU32}, kTernary, kMoves | kHasTruthTable | kNotOn942,
            [](Lane x) { return truth_table(x); });
  table.add("v_bitop2_b32", kWord2, kMoves | kHasTruthTable | kOn1250, [](Lane x) {
    x.c = 0;
    return truth_table(x);
  });
}

void add_shifts(Table& table) {
  // The table is the mask of the distance.
  const auto left = often_unsigned([](Lane x) { return x.b << (x.a & x.table); });
  const auto right = often_unsigned([](Lane x) { return x.b >> (x.a & x.table); });
  const auto arithmetic = often_signed([](Lane x) { return x.sb() >> (x.a & x.table); });
  for (const Type type : {kU16, kU32, kU64}) {
    const Shape shape{kEach, type == kU16 ? kU16 : kU32, kEach};
    table.add("v_lshlrev_b%", {type}, shape, kMoves, left, type.bits - 1);
    table.add("v_lshrrev_b%", {type}, shape, kMoves, right, type.bits - 1);
    table.add("v_ashrrev_#", {{type.bits, Type::kSigned}}, shape, kMoves, arithmetic,
              type.bits - 1);
  }
  table.add("v_pk_lshlrev_b16", {kU16}, kBinary, kMoves | kPacked, left, 15);
  table.add("v_pk_lshrrev_b16", {kU16}, kBinary, kMoves | kPacked, right, 15);
  table.add("v_pk_ashrrev_i16", {kI16}, kBinary, kMoves | kPacked, arithmetic, 15);
  table.add("v_lshl_or_b32", kWord3, kMoves,
            often_unsigned([](Lane x) { return x.a << x.b % 32 | x.c; }));
  table.add("v_lshl_add_u32", kWord3, 0,
            often_unsigned([](Lane x) { return (x.a << x.b % 32) + x.c; }));
  table.add("v_lshl_add_u64", {kU64, kU64, kU32, kU64}, 0,
            [](Lane x) { return (x.a << x.b % 8) + x.c; });
  table.add("v_add_lshl_u32", kWord3, 0,
            often_unsigned([](Lane x) { return (x.a + x.b) << x.c % 32; }));
  table.add("v_alignbit_b32", {kU32, kU32, kU32, kU16}, kMoves,
            often_unsigned([](Lane x) { return (x.a << 32 | x.b) >> x.c % 32; }));
  table.add("v_alignbyte_b32", {kU32, kU32, kU32, kU16}, kMoves,
            [](Lane x) { return (x.a << 32 | x.b) >> x.c % 4 * 8; });
  table.add("v_ashr_pk_i8_i32", {{8, Type::kSigned}, kI32, kU32}, kJoins | kSaturates | kNotOn942,
            [](Lane x) { return x.sa() >> x.b % 32; });
  table.add("v_ashr_pk_u8_i32", {kU8, kI32, kU32}, kJoins | kSaturates | kNotOn942,
            [](Lane x) { return x.sa() >> x.b % 32; });
}

void add_bit_fields(Table& table) {
  table.add("v_bfe_u32", kWord3, kMoves,
            often_unsigned([](Lane x) { return x.a >> x.b % 32 & (lane_bit(x.c % 32) - 1); }));
  table.add("v_bfe_i32", {kI32, kI32, kU32, kU32}, kMoves,
            [](Lane x) { return signed_field(x.sa(), x.b % 32, x.c % 32); });
  table.add("v_bfm_b32", kWord2, 0, [](Lane x) { return (lane_bit(x.a % 32) - 1) << x.b % 32; });
  table.add("v_bfrev_b32", kWord1, kMoves, [](Lane x) {
    U64 result = 0;
    for (const unsigned bit : EachLane(x.a)) result |= lane_bit(31 - bit);
    return result;
  });
  table.add("v_bcnt_u32_b32", kWord2, 0, [](Lane x) { return std::popcount(x.a) + x.b; });
  table.add("v_mbcnt_lo_u32_b32", kWord2, 0,
            [](Lane x) { return std::popcount(x.a & first_lanes(x.index)) + x.b; });
  table.add("v_mbcnt_hi_u32_b32", kWord2, 0,
            [](Lane x) { return std::popcount(x.a << 32 & first_lanes(x.index)) + x.b; });
  table.add("v_permlane_idx_gen_b32", kWord2, kOn1250,
            [](Lane x) { return ((x.a % 64 & (x.b - 1)) + (x.index & ~(x.b - 1))) * 4; });
  table.add("v_ffbh_u32|v_clz_i32_u32", kWord1, 0,
            [](Lane x) { return x.a == 0 ? -1 : std::countl_zero(U32(x.a)); });
  table.add("v_ffbl_b32|v_ctz_i32_b32", kWord1, 0,
            [](Lane x) { return x.a == 0 ? -1 : std::countr_zero(x.a); });
  table.add("v_ffbh_i32|v_cls_i32", {kI32, kI32}, 0, [](Lane x) {
    const U32 differing = x.a ^ x.a >> 32;
    return differing == 0 ? -1 : std::countl_zero(differing);
  });
}

void add_sums(Table& table) {
  const auto sum = often_unsigned([](Lane x) { return x.a + x.b; });
  const auto difference = often_unsigned([](Lane x) { return x.a - x.b; });
  const auto reversed = often_unsigned([](Lane x) { return x.b - x.a; });
  table.add("v_add_#|v_add_nc_#", {kU16, kI16, kU32, kI32}, kBinary, kMayClamp, sum);
  table.add("v_sub_#|v_sub_nc_#", {kU16, kI16, kU32, kI32}, kBinary, kMayClamp, difference);
  table.add("v_subrev_u32|v_subrev_nc_u32", kWord2, kMayClamp, reversed);
  table.add("v_subrev_#", {kU16}, kBinary, kMayClamp | kOnGfx9, reversed);
  table.add("v_add_nc_#", {kU64}, kBinary, kOn1250, sum);
  table.add("v_sub_nc_#", {kU64}, kBinary, kOn1250, difference);
  table.add("v_pk_add_#", {kU16, kI16}, kBinary, kMayClamp | kPacked, sum);
  table.add("v_pk_sub_#", {kU16, kI16}, kBinary, kMayClamp | kPacked, difference);
  table.add("v_add3_u32", kWord3, 0, often_unsigned([](Lane x) { return x.a + x.b + x.c; }));
  table.add("v_xad_u32", kWord3, 0, often_unsigned([](Lane x) { return (x.a ^ x.b) + x.c; }));

  const auto add = [&](std::string_view first, std::string_view chained, LaneFunction function) {
    table.add(first, kWord2, kWritesFlags | kMayClamp, function);
    table.add(chained, kWord2, kWritesFlags | kReadsFlags | kMayClamp, function);
  };
  add("v_add_co_u32", "v_addc_co_u32|v_add_co_ci_u32",
      [](Lane x) { return with_carry(x, x.a + x.b + x.flag()); });
  add("v_sub_co_u32", "v_subb_co_u32|v_sub_co_ci_u32",
      [](Lane x) { return with_carry(x, x.a - x.b - x.flag()); });
  add("v_subrev_co_u32", "v_subbrev_co_u32|v_subrev_co_ci_u32",
      [](Lane x) { return with_carry(x, x.b - x.a - x.flag()); });

  const auto differences = [](Lane x) { return sum_of_differences(x) + x.c; };
  table.add("v_sad_u8", kWord3, kMayClamp, differences, 8);
  table.add("v_sad_u16", kWord3, kMayClamp, differences, 16);
  table.add("v_sad_u32", kWord3, kMayClamp, differences, 32);
  table.add(
      "v_sad_hi_u8", kWord3, kMayClamp, [](Lane x) { return (sum_of_differences(x) << 16) + x.c; },
      8);
}

void add_products(Table& table) {
  const auto product = often_integer([](Lane x) { return x.a * x.b; });
  const auto high = often_integer([](Lane x) { return x.a * x.b >> 32; });
  const auto mad = often_integer([](Lane x) { return x.a * x.b + x.c; });
  table.add("v_mul_lo_#", {kU16, kU32}, kBinary, 0, product);
  table.add("v_mul_#", {kU64}, kBinary, kOn1250, product);
  table.add("v_pk_mul_lo_#", {kU16}, kBinary, kPacked, product);
  table.add("v_mul_hi_#", {kU32, kI32}, kBinary, 0, high);
  table.add("v_mad_#", {kU16, kI16}, kTernary, kMayClamp, mad);
  table.add("v_mad_legacy_#", {kU16, kI16}, kTernary, kMayClamp | kOnGfx9 | kClearsHighHalf, mad);
  table.add("v_pk_mad_#", {kU16, kI16}, kTernary, kMayClamp | kPacked, mad);
  table.add("v_mad_u32", kWord3, kOn1250, mad);
  table.add("v_mul_u32_#", {kU24}, {kU32, kEach, kEach}, kMayClamp, product);
  table.add("v_mul_i32_#", {kI24}, {kI32, kEach, kEach}, kMayClamp, product);
  table.add("v_mul_hi_u32_#", {kU24}, {kU32, kEach, kEach}, 0, high);
  table.add("v_mul_hi_i32_#", {kI24}, {kI32, kEach, kEach}, 0, high);
  table.add("v_mad_u32_#", {kU16, kU24}, {kU32, kEach, kEach, kU32}, kMayClamp, mad);
  table.add("v_mad_i32_#", {kI16, kI24}, {kI32, kEach, kEach, kI32}, kMayClamp, mad);
  table.add("v_mad_nc_u64_u32", {kU64, kU32, kU32, kU64}, kOn1250, mad);
  table.add("v_mad_nc_i64_i32", {kI64, kI32, kI32, kI64}, kOn1250, mad);
  // The flag is bit 64 of the exact result.
  table.add("v_mad_u64_u32|v_mad_co_u64_u32", {kU64, kU32, kU32, kU64}, kWritesFlags, [](Lane x) {
    const U64 result = x.a * x.b + x.c;
    x.flag_out = result < x.c;
    return result;
  });
  table.add("v_mad_i64_i32|v_mad_co_i64_i32", {kI64, kI32, kI32, kI64}, kWritesFlags, [](Lane x) {
    const U64 result = x.a * x.b + x.c;
    x.flag_out = (x.a * x.b ^ x.c) >> 63 ^ (result < x.c);
    return result;
  });
}

void add_dot_products(Table& table) {
  constexpr Shape kToSigned{kI32, kU32, kU32, kI32};
  const auto function = [](Lane x) { return dot(x); };
  for (const std::uint8_t bits : {4, 8, 16}) {
    const std::string name = "v_dot" + std::to_string(32 / bits);
    const unsigned both = bits | kSignedA | kSignedB;
    table.add(name + "_i32_i%", {{bits}}, kToSigned, kMayClamp | kOnGfx9, function, both);
    table.add(name + "c_i32_i%", {{bits}}, kToSigned, kAccumulates | kOnGfx9, function, both);
    table.add(name + "_u32_u%", {{bits}}, kWord3, bits == 16 ? kMayClamp | kOnGfx9 : kMayClamp,
              function, bits);
    if (bits != 16)
      table.add(name + "_i32_iu%", {{bits}}, kToSigned, kMayClamp | kHasSignedness | kOn1250,
                function, bits);
  }
}

void add_extremes(Table& table) {
  // Extended to 64 bits, the narrower unsigned types compare as signed.
  const std::initializer_list<Type> narrow{kU16, kI16, kU32, kI32};
  const auto least = often_integer([](Lane x) { return std::min(x.sa(), x.sb()); });
  const auto most = often_integer([](Lane x) { return std::max(x.sa(), x.sb()); });
  const auto least3 = [](Lane x) { return std::min(std::min(x.sa(), x.sb()), x.sc()); };
  const auto most3 = [](Lane x) { return std::max(std::max(x.sa(), x.sb()), x.sc()); };
  table.add("v_min_#", narrow, kBinary, 0, least);
  table.add("v_max_#", narrow, kBinary, 0, most);
  table.add("v_min_#", {kI64}, kBinary, kOn1250, least);
  table.add("v_max_#", {kI64}, kBinary, kOn1250, most);
  table.add("v_min_#", {kU64}, kBinary, kOn1250, [](Lane x) { return std::min(x.a, x.b); });
  table.add("v_max_#", {kU64}, kBinary, kOn1250, [](Lane x) { return std::max(x.a, x.b); });
  table.add("v_pk_min_#", {kU16, kI16}, kBinary, kPacked, least);
  table.add("v_pk_max_#", {kU16, kI16}, kBinary, kPacked, most);
  table.add("v_min3_#", narrow, kTernary, 0, least3);
  table.add("v_max3_#", narrow, kTernary, 0, most3);
  table.add("v_pk_min3_#", {kU16, kI16}, kTernary, kPacked | kOn1250, least3);
  table.add("v_pk_max3_#", {kU16, kI16}, kTernary, kPacked | kOn1250, most3);
  table.add("v_med3_#", narrow, kTernary, 0, [](Lane x) {
    return std::clamp(x.sc(), std::min(x.sa(), x.sb()), std::max(x.sa(), x.sb()));
  });
  table.add("v_minmax_#", {kU32, kI32}, kTernary, kOn1250,
            [](Lane x) { return std::max(std::min(x.sa(), x.sb()), x.sc()); });
  table.add("v_maxmin_#", {kU32, kI32}, kTernary, kOn1250,
            [](Lane x) { return std::min(std::max(x.sa(), x.sb()), x.sc()); });
  // The sum saturates, and `clamp` raises a negative result to zero.
  const auto add = [&](const std::string& name, LaneFunction function) {
    table.add("v_" + name, {kU32, kI32}, kTernary, kOn1250 | kSaturates | kRectifies, function);
    table.add("v_pk_" + name, {kU16, kI16}, kTernary, kOn1250 | kSaturates | kRectifies | kPacked,
              function);
  };
  add("add_min_#", [](Lane x) { return std::min(x.sa() + x.sb(), x.sc()); });
  add("add_max_#", [](Lane x) { return std::max(x.sa() + x.sb(), x.sc()); });
}

}  // namespace

Forms vector_integer_forms() {
  Table table;
  add_moves(table);
  add_logic(table);
  add_shifts(table);
  add_bit_fields(table);
  add_sums(table);
  add_products(table);
  add_dot_products(table);
  add_extremes(table);
  return std::move(table.forms);
}

}  // namespace gpusim::amd
