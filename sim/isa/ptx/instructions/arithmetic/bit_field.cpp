// Counting, finding, extracting and rearranging bits and bytes.
#include <bit>
#include <cstdlib>
#include <limits>

#include "sim/isa/ptx/instructions/arithmetic/integer.h"
#include "sim/isa/ptx/instructions/arithmetic/shift.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

constexpr U32 kNotFound = ~U32{0};

template <class T>
U32 population(T a) {
  return std::popcount(a);
}
template <class T>
U32 leading_zeros(T a) {
  return std::countl_zero(a);
}

struct BitSearch {
  explicit BitSearch(const Decoder& in)
      : has_sign(is_signed(in.type())), from_top(in.has("shiftamt")) {}
  bool has_sign;
  bool from_top;
};

template <class T>
U32 highest_bit(const BitSearch& search, T a) {
  if (search.has_sign && std::countl_one(a) > 0) a = ~a;
  if (a == 0) return kNotFound;
  return search.from_top ? std::countl_zero(a) : std::bit_width(a) - 1;
}

U32 nth_set_bit(U32 mask, U32 base, S32 offset) {
  if (offset == 0) return (shift_right(mask, base) & 1) != 0 ? base : kNotFound;
  if (offset == std::numeric_limits<S32>::min()) return 0;  // Its negation overflows on the GPU.
  S32 remaining = std::abs(offset);
  for (U32 position = base; position<32; position += offset> 0 ? 1 : -1) {
    remaining -= mask >> position & 1;
    if (remaining == 0) return position;
  }
  return kNotFound;
}

template <class T>
T reverse_bits(T a) {
  for (U32 step = kBits<T> / 2; step > 0; step /= 2) {
    const T lower = ~T{0} / ((T{1} << step) + 1);  // 0x0000FFFF, 0x00FF00FF, ... 0x55555555
    a = (a & lower) << step | (a >> step & lower);
  }
  return a;
}

template <class T>
T low_bits(U32 count) {
  return ~shift_left(~T{0}, count);
}

/// The low `length` bits of `a`, extended as T's sign says.
template <class T>
T extend_field(T a, U32 length) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned sign = std::is_signed_v<T> ? shift_left(Unsigned{1}, length - 1) : 0;
  return static_cast<T>(((a & low_bits<Unsigned>(length)) ^ sign) - sign);
}

/// The manual has a field's position and length cut to 8 bits. The GPU does so only for 32-bit
/// types.
template <class T>
constexpr U32 kFieldOperandMask = sizeof(T) == 4 ? 0xFF : 0xFFFFFFFF;

template <class T>
T extract_field(T a, U32 position, U32 length) {
  return extend_field(shift_right(a, position & kFieldOperandMask<T>),
                      length & kFieldOperandMask<T>);
}

U32 insert_field(U32 field, U32 base, U32 position, U32 length) {
  position &= kFieldOperandMask<U32>;
  const U32 mask = shift_left(low_bits<U32>(length & kFieldOperandMask<U32>), position);
  return (base & ~mask) | (shift_left(field, position) & mask);
}

Words insert_words(Words field, Words base, U32 position, U32 length) {
  const Words mask = shift_words_left(
      {low_bits<U32>(length), low_bits<U32>(std::max(length, 32U) - 32)}, position);
  const Words moved = shift_words_left(field, position);
  return {(base.low & ~mask.low) | (moved.low & mask.low),
          (base.high & ~mask.high) | (moved.high & mask.high)};
}

template <class T>
T extend(const AmountMode& mode, T a, U32 length) {
  return extend_field(a, mode.limit(length));
}

U32 field_mask(const AmountMode& mode, U32 position, U32 length) {
  return shift_left(low_bits<U32>(mode.limit(length)), mode.limit(position));
}

/// Each nibble of `selectors` picks one of the eight bytes or, with its top bit, that byte's sign.
U32 permute(U32 a, U32 b, U32 selectors) {
  const auto byte = [&](unsigned index) {
    const U32 selector = selectors >> 4 * index;
    const U32 picked = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3);
    const U32 sign = 0U - (picked >> 7 & 1);
    return (((selector & 8) != 0 ? sign : picked) & 0xFF) << 8 * index;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

struct PermuteMode {
  explicit PermuteMode(const Decoder& in)
      : selectors(in.choose<std::array<U16, 4>>({{"f4e", {0x3210, 0x4321, 0x5432, 0x6543}},
                                                 {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
                                                 {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}},
                                                 {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
                                                 {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}},
                                                 {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}})) {}
  std::array<U16, 4> selectors;
};

U32 permute_in_mode(const PermuteMode& mode, U32 a, U32 b, U32 c) {
  return permute(a, b, mode.selectors[c & 3]);
}

struct Packing {
  explicit Packing(const Decoder& in) : format(IntegerFormat::of(in.type())) {}
  IntegerFormat format;
};

U32 pack_saturated(const Packing& packing, S32 a, S32 b, U32 rest) {
  const IntegerFormat format = packing.format;
  const U64 upper = U64{rest} << format.bits | (format.clamp(a) & format.mask());
  return static_cast<U32>(upper << format.bits | (format.clamp(b) & format.mask()));
}

void decode_pack(Decoder& in) {
  in.write(0, Type::kU32);
  in.read(1, Type::kS32);
  in.read(2, Type::kS32);
  if (in.has("b32")) {
    in.read(3, Type::kB32);
  } else {
    in.read_constant(0, Type::kB32);
  }
  emit_lane_by_lane<pack_saturated>(in);
}

}  // namespace

Forms bit_field_forms() {
  return {
      {"popc b32", kSm75, lanewise<population<U32>>},
      {"popc b64", kSm75, lane_by_lane<population<U64>>},
      {"clz b32", kSm75, lane_by_lane<leading_zeros<U32>>},
      {"clz b64", kSm75, lane_by_lane<leading_zeros<U64>>},
      {"bfind {shiftamt} u32|s32", kSm75, lane_by_lane<highest_bit<U32>>},
      {"bfind {shiftamt} u64|s64", kSm75, lane_by_lane<highest_bit<U64>>},
      {"fns b32", kSm75, lane_by_lane<nth_set_bit>},
      {"brev b32", kSm75, lanewise<reverse_bits<U32>>},
      {"brev b64", kSm75, lane_by_lane<reverse_bits<U64>>},
      {"bfe u32", kSm75, lanewise_often_constant<extract_field<U32>>, kMovesBits},
      {"bfe s32", kSm75, lanewise_often_constant<extract_field<S32>>, kMovesBits},
      {"bfe u64", kSm75, lanewise<extract_field<U64>>, kMovesBits},
      {"bfe s64", kSm75, lanewise<extract_field<S64>>, kMovesBits},
      {"bfi b32", kSm75, lanewise<insert_field>, kMovesBits},
      {"bfi b64", kSm75, lanewise<insert_words>, kMovesBits},
      {"szext clamp|wrap u32", kSm75, lane_by_lane<extend<U32>>},
      {"szext clamp|wrap s32", kSm75, lane_by_lane<extend<S32>>},
      {"bmsk clamp|wrap b32", kSm75, lane_by_lane<field_mask>},
      {"prmt b32", kSm75, lanewise_often_constant<permute>, kMovesBits},
      {"prmt b32 f4e|b4e|rc8|ecl|ecr|rc16", kSm75, lane_by_lane<permute_in_mode>, kMovesBits},
      {"cvt.pack sat u16|s16 s32", kSm75, decode_pack},
      {"cvt.pack sat u2|s2|u4|s4|u8|s8 s32 b32", kSm75, decode_pack},
  };
}

}  // namespace gpusim::ptx::arithmetic
