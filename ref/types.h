// The types of PTX, and values of them as bit patterns.
#pragma once

#include <string_view>

namespace gpusim::ref {

/// A value of any type, in the low bits.
using Word = __uint128_t;

struct Type {
  std::string_view name;  ///< As PTX spells it.
  unsigned bits = 0;
  unsigned fraction_bits = 0;  ///< Zero unless it is a float.

  unsigned bytes() const { return bits / 8; }
  bool is_signed() const { return name.front() == 's'; }
  bool is_float() const { return fraction_bits != 0; }
  Word sign_bit() const { return Word{1} << (bits - 1); }
  Word all_ones() const { return ~Word{0} >> (128 - bits); }
  friend bool operator==(const Type&, const Type&) = default;
};

inline constexpr Type kB1{"b1", 1}, kB8{"b8", 8}, kB16{"b16", 16}, kB32{"b32", 32}, kB64{"b64", 64},
    kB128{"b128", 128};
inline constexpr Type kU4{"u4", 4}, kU8{"u8", 8}, kU16{"u16", 16}, kU32{"u32", 32}, kU64{"u64", 64};
inline constexpr Type kS4{"s4", 4}, kS8{"s8", 8}, kS16{"s16", 16}, kS32{"s32", 32}, kS64{"s64", 64};
inline constexpr Type kF16{"f16", 16, 10}, kBf16{"bf16", 16, 7}, kF32{"f32", 32, 23},
    kF64{"f64", 64, 52};
/// Held as an f32, of whose fraction only the high 10 bits count.
inline constexpr Type kTf32{"tf32", 32, 23};

/// To 128 bits: with its sign if the type is a signed integer, else with zeros.
Word extend(Type type, Word value);

double to_number(Type type, Word value);
/// Floats round to nearest even. An integer must fit.
Word from_number(Type type, double number);

}  // namespace gpusim::ref
